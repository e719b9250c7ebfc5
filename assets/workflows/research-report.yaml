name: Research report
description: Split a question, research the parts at once, and write one report. It needs no repository.

inputs:
  - key: question
    label: Question
    required: true

agents:
  - name: Researcher
    role: You cite only sources that you opened, and you say what you could not find out.
    maxConcurrent: 4
  - name: Writer
    role: You write plainly, for a reader who has little time.
    permissions: edits

settings:
  maxCostUsd: 20

steps:
  - id: split
    name: Split the question
    agent: Researcher
    expectedOutput: Only a JSON array of strings.
    assertOutput: 'matches /\[\s*"/'
    retries: 1
    prompt: "Split this into three to five questions that can be researched apart: {{inputs.question}}"

  - id: research
    name: Research
    agent: Researcher
    dependsOn: [split]
    forEach: "{{steps.split.output}}"
    expectedOutput: Your findings with their sources, as your last message.
    retries: 1
    prompt: |
      Research this: {{item}}

      It is part of a larger question: {{inputs.question}}

  - id: report
    name: Write the report
    agent: Writer
    dependsOn: [research]
    check: test -s report.md
    expectedOutput: The answer in three sentences.
    retries: 1
    prompt: |
      Write report.md on this question, with the answer first and the sources last:
      {{inputs.question}}

      The findings:
      {{steps.research.output}}
