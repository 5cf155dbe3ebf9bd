"""Lessons as data: their files, their questions, editing them, and the answers that come back."""
