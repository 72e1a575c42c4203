"""The ids of deleted studies."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table("deletions", sa.Column("study", sa.String(32), primary_key=True))
