import { at, isObject, type Json, type JsonObject, type Path } from '../json/json.ts';
import { mapping, mappings } from '../json/view.ts';
import { memoized } from '../memoized.ts';
import { rulesOf } from './cel/rules.ts';
import { invalidIn } from './embedded.ts';
import type { Verdict } from './formats.ts';
import { checksOf, type Check } from './keywords.ts';
import { Structural } from './structural.ts';

/** A check that a place in a resource fails, or may fail. `fate` goes on from the place's path, and quotes no value. */
export type Violation = {
  readonly place: Path;
  /** The same for a check before and after its limit changes. */
  readonly keyword: string;
  readonly fate: string;
  readonly isCertain: boolean;
};

/** How many of the branches hold at least, and at most. */
type Tally = { readonly least: number; readonly most: number; readonly all: number };

const COMBINATORS: readonly (readonly [string, string, (tally: Tally) => Verdict])[] = [
  ['allOf', 'match all schemas in allOf', ({ least, most, all }) => least === all || (most === all && undefined)],
  ['anyOf', 'match a schema in anyOf', ({ least, most }) => least > 0 || (most > 0 && undefined)],
  [
    'oneOf',
    'match exactly one schema in oneOf',
    ({ least, most }) => least <= 1 && most > 0 && (least === most || undefined),
  ],
  ['not', 'not match the schema in not', ({ least, most }) => most === 0 || (least === 0 && undefined)],
];

function combinatorChecks({ keywords: { json } }: Structural): Check[] {
  return COMBINATORS.flatMap(([keyword, demand, judge]): Check[] => {
    const branches = mappings([mapping(json[keyword]) ?? json[keyword] ?? []].flat()).map((one) => new Structural(one));
    if (branches.length === 0) return [];
    const holds = (value: Json): Verdict => {
      if (value === null) return true;
      const found = branches.map((branch) => violationsOf(value, branch));
      const least = found.filter((violations) => violations.length === 0).length;
      const most = found.filter((violations) => !violations.some(({ isCertain }) => isCertain)).length;
      return judge({ least, most, all: branches.length });
    };
    return [{ keyword, demand, holds }];
  });
}

const allChecksOf = memoized((schema: Structural): Check[] => [...checksOf(schema), ...combinatorChecks(schema)]);

class Validator {
  readonly violations: Violation[] = [];
  readonly #place: (string | number)[] = [];
  readonly #stored: Json;

  constructor(stored: Json) {
    this.#stored = stored;
  }

  validate(value: Json, schema: Structural, other: Structural | undefined): void {
    if (!schema.isDescribed || (other && schema.isSameAs(other))) return;
    for (const { keyword, demand, holds } of allChecksOf(schema)) {
      const verdict = holds(value);
      if (verdict === false) this.#add(keyword, `would be refused: it must ${demand}`, true);
      if (verdict === undefined) this.#add(`${keyword} ${demand}`, `may be refused: it must ${demand}`, false);
    }
    if (value === null) return;
    this.#rules(value, schema);
    if (Array.isArray(value)) value.forEach((item, i) => this.#below(i, item, schema.items, other?.items));
    else if (isObject(value)) this.#fields(value, schema, other);
  }

  #rules(value: Json, schema: Structural): void {
    for (const { text, holds } of rulesOf(schema)) {
      const verdict = holds(value, at(this.#stored, ...this.#place));
      if (verdict === false) this.#add(text, `would fail the rule ${text}`, true);
      if (typeof verdict === 'object') this.#add(text, `may fail the rule ${text}, as ${verdict.reason}`, false);
    }
  }

  #fields(object: JsonObject, schema: Structural, other: Structural | undefined): void {
    for (const name of schema.structure.required) {
      if (at(object, name) === undefined) this.#add('required', 'would be required', true, name);
    }
    for (const place of schema.isResource && !schema.isRoot ? invalidIn(object) : []) {
      this.#add('embedded', 'would be refused: it must be valid in an embedded resource', true, ...place);
    }
    for (const [name, value] of Object.entries(object)) {
      const field = schema.field(name);
      if (field && value !== undefined) this.#below(name, value, field, other?.field(name));
    }
  }

  #below(step: string | number, value: Json, schema: Structural, other: Structural | undefined): void {
    this.#place.push(step);
    this.validate(value, schema, other);
    this.#place.pop();
  }

  #add(keyword: string, fate: string, isCertain: boolean, ...steps: Path): void {
    this.violations.push({ place: [...this.#place, ...steps], keyword, fate, isCertain });
  }
}

type Options = {
  /** Whatever this schema describes in the same way is not looked at. */
  readonly except?: Structural;
  /** What transition rules see as `oldSelf`, or null for a new resource. Default: the resource itself. */
  readonly stored?: Json;
};

/** Validates a decoded resource in full, without ratcheting, as if it were written back unchanged. */
export function violationsOf(resource: Json, schema: Structural, options: Options = {}): Violation[] {
  const validator = new Validator(options.stored === undefined ? resource : options.stored);
  validator.validate(resource, schema, options.except);
  return validator.violations;
}
