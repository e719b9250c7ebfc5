name: Feature
description: Plan a feature, have you approve the plan, then build and review it until it passes.

inputs:
  - key: feature
    label: Feature
    description: What it should do, and for whom.
    required: true

agents:
  - name: Planner
    role: You plan changes to this repository. You read code and change none.
    effort: high
    permissions: plan
  - name: Builder
    role: You write small, tested changes in the style of the code around them.
  - name: Reviewer
    role: You review code that you did not write. You run it, and you fix nothing yourself.
    effort: high

steps:
  - id: plan
    name: Plan
    agent: Planner
    expectedOutput: The plan itself, as your last message.
    prompt: |
      Plan this feature: {{inputs.feature}}

      Name the files to change, the tests to add, and whatever the request leaves open.

  - id: agree
    name: Approve the plan
    type: approval
    dependsOn: [plan]
    prompt: "{{steps.plan.output}}"

  - id: build
    name: Build
    agent: Builder
    dependsOn: [agree]
    retries: 1
    prompt: |
      Build this feature, with tests: {{inputs.feature}}

      The plan:
      {{steps.plan.output}}

      The approver's note:
      {{steps.agree.output}}

      The last review, if there was one. Mend what it found:
      {{steps.review.output}}

  - id: review
    name: Review
    agent: Reviewer
    dependsOn: [build]
    expectedOutput: Your findings, then a last line that is either APPROVED or CHANGES NEEDED.
    loop:
      to: build
      until: '{{steps.review.output}} matches /^\W*APPROVED\W*$/m'
      max: 3
    prompt: |
      The latest commits are meant to add this feature: {{inputs.feature}}

      Run the tests and read the changes. Report only faults that you can show.
