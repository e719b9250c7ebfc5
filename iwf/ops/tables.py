from sqlmodel import Field, SQLModel


class OpsRow(SQLModel, table=True):
    __tablename__ = "ops_action"

    workspace: str = Field(primary_key=True, foreign_key="workspace.name", ondelete="CASCADE")
    id: str = Field(primary_key=True)
    spec_id: str = Field(index=True)
    document: str
    in_file: str = ""
    """What a person can edit of it, as .ops-actions.json last had that."""
