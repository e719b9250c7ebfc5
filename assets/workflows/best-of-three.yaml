name: Best of three
description: Make three attempts at a hard change, and keep the one that a judge prefers.

inputs:
  - key: change
    label: Change
    required: true

agents:
  - name: Contender
    role: You write small, tested changes in the style of the code around them.
    effort: high
    maxConcurrent: 3
  - name: Judge
    role: You compare changes. Correctness comes first, then simplicity. You change nothing.
    permissions: plan

steps:
  - id: attempt
    name: Attempt
    agent: Contender
    bestOf: 3
    judge: Judge
    prompt: "{{inputs.change}}"
