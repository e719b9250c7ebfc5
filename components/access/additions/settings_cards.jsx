import css from "../cards.css";
import { Computer } from "../computer.jsx";

export default () => (
  <>
    <style>{css}</style>
    <Computer />
  </>
);
