"""Renderings of a result. None of them knows any one method."""
