import { useQuery } from "../../kit/query.js";
import css from "../cards.css";
import { Computer } from "../computer.jsx";
import { Devices } from "../devices.jsx";
import { Network } from "../network.jsx";
import { Notifications } from "../notifications.jsx";

export default function AccessCards() {
  const { data: network } = useQuery("network.show", {}, "network");
  return (
    <>
      <style>{css}</style>
      <Network network={network} />
      <Devices urls={network?.urls ?? []} />
      <Notifications />
      <Computer />
    </>
  );
}
