import shlex

from iwf.api.events import Text
from tests.support.programs import agent_environment


def test_a_command_line_is_enough(new_iwf, model_port, repo):
    iwf = new_iwf()
    iwf.env |= agent_environment("gemini", iwf.folder, model_port)
    command = f"{shlex.quote(iwf.env['IWF_GEMINI_BIN'])} --acp --skip-trust"
    repo.commit({"AGENTS.md": "RULE-agents"})
    script = "@write a.txt hi\n@find RULE-[a-z]+"
    task = iwf.start().add(repo, script, runtime="acp", command=command, finish=True)
    task = iwf.wait(task, "awaiting_review")
    assert (task.files_changed, task.input_tokens, task.output_tokens) == (1, 200, 40)
    assert [event.text for event in iwf.events(task, Text)] == ["Found ['RULE-agents']\n"]
