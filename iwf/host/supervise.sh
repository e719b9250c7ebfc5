# Runs one agent, detached from the server: sh supervise.sh LAUNCH_FOLDER PROGRAM [ARGUMENT...]
#
# Descriptor 0 is the FIFO "alive": the server sees it close when this script ends, however it ends.
# Descriptor 1 is the FIFO "bell": the server writes there how many files of input are ready.
folder=$1
shift

# Creating the file is the claim, so a start that is repeated after a crash runs nothing.
(set -C; echo $$ >"$folder/pid") 2>/dev/null || exit 0

# Each file is passed on once and whole, however often the bell rings and whenever the server dies.
if [ -p "$folder/stdin" ]; then
  {
    sent=0
    while read -r ready; do
      while [ "$sent" -lt "$ready" ]; do
        sent=$((sent + 1))
        command -p cat "$folder/input-$sent"
      done
    done
  } <&1 >"$folder/stdin" &
fi

# Outlive a polite stop, to record how the agent took it.
trap : TERM
# In a subshell, so that this shell's own "Terminated" does not reach the transcript.
(exec "$@" <>"$folder/stdin" >>"$folder/stdout" 2>>"$folder/stderr")
# Appended, into the room that was set aside for it.
echo $? >>"$folder/exit"
kill -TERM 0
