import pytest

from graphedit_core.ui.review import CommandInbox


def test_resent_commands_execute_exactly_once_after_an_interruption():
    inbox = CommandInbox()
    executed = []
    commands = [{"serial": serial} for serial in (1, 2, 3)]

    def interrupt_second_command(command):
        if executed:
            raise KeyboardInterrupt
        executed.append(command)

    with pytest.raises(KeyboardInterrupt):
        inbox.receive_commands(commands[:2], interrupt_second_command)
    assert inbox.last_serial == 1
    inbox.receive_commands(commands, executed.append)
    assert executed == commands
    assert inbox.last_serial == 3
