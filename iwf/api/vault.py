"""The Bitwarden vault that saved agents take credentials from."""

from typing import Annotated

from .operation import Operation, about, operation


@operation("vault.unlock", "POST /vault/unlock", command=False)
class UnlockVault(Operation[None]):
    """Unlock the vault until the server stops, and resume the tasks that wait for it."""

    password: Annotated[str, about("The master password. It is not kept.", max_length=10_000)]


@operation("vault.lock", "POST /vault/lock")
class LockVault(Operation[None]):
    """Forget the session that iwf unlocked. Running agents keep what they have."""
