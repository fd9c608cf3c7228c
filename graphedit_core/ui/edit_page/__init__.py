"""The Edit page: running a task on one egonet, and reviewing its suggestions."""
