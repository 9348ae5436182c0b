// Compiles only if the generated types tell a change's `data` by its `type`.

import type { components, operations } from "./generated/api.js";

type Change = components["schemas"]["Change"];

export function describe(change: Change): string {
  switch (change.type) {
    case "listing.state_changed":
      return `${change.data.sku} is now ${change.data.after.state}`;
    case "assignment.changed":
      return `${change.data.sku} is in ${change.data.after.bin ?? "no bin"}`;
    case "seller.purged":
      // @ts-expect-error: this type of change is about no one SKU.
      return change.data.sku;
    default:
      return change.type;
  }
}

export const filter: operations["listings"]["parameters"]["query"] = {
  marketplace: ["US", "CA"],
  // @ts-expect-error: there is no such state.
  state: ["not_buyable", "broken"],
};
