name: Demo
description: A plan, two parallel steps, a join and an approval. It needs no account.

inputs:
  - key: topic
    label: Topic
    default: a faster checkout page

agents:
  - name: Demo writer
    provider: demo
    maxConcurrent: 2

steps:
  - id: plan
    name: Plan
    agent: Demo writer
    prompt: Plan {{inputs.topic}}.

  # These two run at once, each in its own worktree.
  - id: design
    name: Design
    agent: Demo writer
    dependsOn: [plan]
    prompt: Design {{inputs.topic}}.

  - id: risks
    name: List the risks
    agent: Demo writer
    dependsOn: [plan]
    prompt: List the risks of {{inputs.topic}}.

  # A join starts from the merged work of both.
  - id: summary
    name: Summarise
    agent: Demo writer
    dependsOn: [design, risks]
    prompt: |
      Summarise the design and the risks.
      {{steps.design.output}}
      {{steps.risks.output}}

  - id: approve
    name: Approve
    type: approval
    dependsOn: [summary]
    prompt: Is the summary of {{inputs.topic}} good to go?
