"""The Values page: imputing missing node values, and flagging wrong ones."""
