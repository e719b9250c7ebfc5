import { useQuery } from "../../kit/query.js";

export default function FromTicket({ task }) {
  const [ticket] = useQuery("ticket.list", { task: task.id }).data ?? [];
  return (
    ticket && (
      <a
        class="muted clip"
        style="font-size: 12.5px"
        href={ticket.url}
        target="_blank"
        rel="noreferrer"
      >
        From ticket {ticket.key}
      </a>
    )
  );
}
