export class WrenliteError extends Error {
  name = "WrenliteError";

  constructor(kind, message, options) {
    super(message, options);
    this.kind = kind;
  }
}

export function refuse(message) {
  throw new WrenliteError("bad_input", message);
}

/** For the options that are left when the known ones are taken. A misspelt limit must not pass. */
export function requireKnown(rest) {
  for (const name of Object.keys(rest)) refuse(`there is no option '${name}'`);
}

export function requireAmount(name, value) {
  if (typeof value !== "number" || !(value >= 0)) {
    refuse(`${name} must be a number of 0 or more, not ${String(value)}`);
  }
}
