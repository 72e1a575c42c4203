"""Times as the visitor's own clock shows them, wherever the server is."""

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st


def local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, _zone())


def today() -> date:
    return datetime.now(_zone()).date()


def _zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        # Browsers still use some names, such as Asia/Calcutta, that a server's list may have dropped.
        behind = st.context.timezone_offset
        return timezone(timedelta(minutes=-behind)) if behind else UTC
