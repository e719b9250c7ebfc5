import css from "../cards.css";
import { Notifications } from "../notifications.jsx";

export default () => (
  <>
    <style>{css}</style>
    <Notifications />
  </>
);
