"""The store's tables. A change here needs a migration in `migrations/versions`."""

from pathlib import Path

import sqlalchemy as sa

from core.base.refusal import Refusal

# The newest migration.
REVISION = "3"

metadata = sa.MetaData()

studies = sa.Table(
    "studies",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner", sa.String(320), nullable=False, index=True),
    # The revision that is shown. Those above it have been undone and can be redone.
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("edited", sa.Float, nullable=False),
    # The study as it was when it was pinned for a demonstration.
    sa.Column("pinned", sa.JSON(none_as_null=True)),
)

revisions = sa.Table(
    "revisions",
    metadata,
    sa.Column("study", sa.String(32), sa.ForeignKey("studies.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("body", sa.JSON, nullable=False),
    # None for the owner, whoever that is by now.
    sa.Column("author", sa.String(320)),
)

answers = sa.Table(
    "answers",
    metadata,
    sa.Column("study", sa.String(32), sa.ForeignKey("studies.id"), primary_key=True),
    sa.Column("key", sa.String(32), primary_key=True),
    sa.Column("body", sa.JSON, nullable=False),
)

shares = sa.Table(
    "shares",
    metadata,
    sa.Column("study", sa.String(32), sa.ForeignKey("studies.id"), primary_key=True),
    sa.Column("member", sa.String(320), primary_key=True, index=True),
    sa.Column("role", sa.String(16), nullable=False),
)

sign_ins = sa.Table(
    "sign_ins",
    metadata,
    sa.Column("key", sa.String(32), primary_key=True),
    sa.Column("member", sa.String(320), nullable=False),
    sa.Column("expires", sa.Float, nullable=False),
)

# By these a backup tells a study that its owner deleted from one that was lost.
deletions = sa.Table("deletions", metadata, sa.Column("study", sa.String(32), primary_key=True))

# The tables whose rows belong to a study.
PARTS = (revisions, answers, shares)


def is_current(connection: sa.Connection) -> bool:
    """Spares most starts the import of Alembic."""
    has_version = sa.inspect(connection).has_table("alembic_version")
    return has_version and connection.scalar(sa.text("SELECT version_num FROM alembic_version")) == REVISION


def migrate(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise Refusal("These studies were saved by a newer Whyfore.", "Upgrade Whyfore to open them.") from None
