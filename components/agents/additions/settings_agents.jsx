import { Card } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import { ENFORCERS } from "../../task_form/fields.jsx";

export default function Confinement() {
  const { data } = useQuery("limits.show");
  return (
    data && (
      <Card
        title="Limits and sandbox"
        about={`${ENFORCERS[data.enforced_by]} ${data.sandbox_problem ?? "The sandbox is available."}`}
      />
    )
  );
}
