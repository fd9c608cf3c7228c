"""The errors that callers are expected to handle."""


class GraphEditError(Exception):
    """The base class of GraphEdit's errors. The message is one line that names the cause and can be shown to a user.

    Example:
        >>> import graphedit_core as ge
        >>> issubclass(ge.InputError, ge.GraphEditError)
        True
    """


class InputError(GraphEditError, ValueError):
    """An invalid file, node, region or option. It is also a `ValueError`.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.egonet(nx.path_graph(3), 7)
        Traceback (most recent call last):
        graphedit_core.errors.InputError: The network has no node 7.
    """


class Cancelled(GraphEditError):
    """Raise this from a progress callback to stop a task. It propagates to the task's caller.

    Example:
        >>> import graphedit_core as ge
        >>> def stop_halfway(update):
        ...     if update.fraction > 0.5:
        ...         raise ge.Cancelled("stopped")
        >>> stop_halfway(ge.Update(0.6, "Sampling"))
        Traceback (most recent call last):
        graphedit_core.errors.Cancelled: stopped
    """
