import { useQuery } from "../../kit/query.js";
import css from "../cards.css";
import { Devices } from "../devices.jsx";
import { Network } from "../network.jsx";

export default function AccessCards() {
  const { data: network } = useQuery("network.show", {}, "network");
  return (
    <>
      <style>{css}</style>
      <Network network={network} />
      <Devices urls={network?.urls ?? []} />
    </>
  );
}
