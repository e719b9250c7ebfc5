"""Finding, verifying and installing a newer release."""
