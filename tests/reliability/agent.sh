#!/bin/sh
# An agent that costs next to nothing, and notes all that it does in $WITNESS/$IWF_TASK.
# With arguments it stands in for Claude Code; without, it is a command.
# A message says what to do as `job:NAME;`. The name may hold `shared`, `ask` or `chatty`.
notes=$WITNESS/$IWF_TASK
note() { echo "$*" >>"$notes"; }
exec 9>>"$notes.lock"
flock -n 9 || note fault another agent of this task is running
note start

read_job() {
  case $1 in *job:*) job=${1#*job:} job=${job%%;*} ;; *) job=${IWF_ROLE:-again} ;; esac
  note heard "$job"
}

emit() { echo "$1" || exit; } # as a real one does when the disk is full

say() {
  note said "$1"
  printf "$form" "$1" || exit
}

work() {
  case $job in *chatty*) lines=300 ;; *) lines=3 ;; esac
  for pause in 0.01 0.05 0.1; do
    count=0
    while [ $((count += 1)) -le $lines ]; do say "$job.$$.$((said += 1))"; done
    sleep $pause
  done
  [ "${IWF_ROLE:-builder}" = builder ] || return 0 # the other roles may not change code
  mkdir -p work
  echo "$job" >"work/$IWF_TASK.$job.committed"
  case $job in *shared* | again) echo "$IWF_TASK" >shared ;; esac
  if git add -A && git commit -q --no-verify --allow-empty -m "Do $job"; then
    note commit "$(git rev-parse HEAD)"
  else
    note fault git refused a commit
  fi
  echo "$job" >"work/$IWF_TASK.$job.loose"
  note did "$job"
}

said=0
if [ $# = 0 ]; then
  form='%s\n'
  read_job "$(cat)"
  work
  exit
fi

form='{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n'
while read -r line; do
  case $line in
  '{"type":"user"'*)
    id=${line#*'"uuid":"'}
    emit '{"type":"system","subtype":"init","session_id":"talk"}'
    emit '{"type":"command_lifecycle","state":"started","command_uuid":"'"${id%%\"*}"'"}'
    read_job "$line"
    case $job in *ask*)
      emit '{"type":"control_request","request_id":"'"$job"'","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"make"}}}'
      continue
      ;;
    esac
    ;;
  '{"type":"control_response"'*) note heard "answer-$job" ;;
  *) continue ;;
  esac
  work
  emit '{"type":"result"}'
done
