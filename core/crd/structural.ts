import { equal, type JsonObject } from '../json/json.ts';
import { mapping } from '../json/view.ts';
import { fieldPath, isWithin, itemsPath, valuesPath } from './paths.ts';
import { fieldsOf, keywordsView, structureView } from './schema.ts';
import type { CrdVersion, KeywordsView, StructureView } from './schema.ts';

/** The API server keeps these in a resource whether or not its schema lists them. */
export const IMPLICIT_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** What pruning leaves of an object: the fields that its schema lists, the others too, or all at every depth. */
type Keeps = 'listed' | 'unknown' | 'all';

export type Step = { readonly path: string; readonly schema: Structural };

/**
 * A schema at its place in a CRD, which is where the rules of pruning live: what a schema keeps also depends on the
 * schemas above it. The ones below are read when they are first asked for, as a CRD may have tens of thousands.
 */
export class Structural {
  /** A value that nothing describes, and that is stored as it comes. */
  static readonly ANY = new Structural({}, 'all');
  /** A value that nothing describes, and in which every object is emptied. */
  static readonly BARE = new Structural({}, 'listed');

  readonly structure: StructureView;
  readonly keywords: KeywordsView;
  readonly keeps: Keeps;
  readonly isRoot: boolean;
  readonly #parent: Structural | undefined;
  #listed?: ReadonlyMap<string, Structural>;
  #values?: Structural;
  #items?: Structural;
  #steps?: readonly Step[];
  #compared?: { readonly other: Structural; readonly isSame: boolean };

  constructor(schema: JsonObject, inherited: Keeps = 'listed', parent?: Structural | 'root') {
    const isRoot = parent === 'root';
    this.structure = structureView(schema);
    this.keywords = keywordsView(isRoot ? { ...schema, type: 'object' } : schema);
    const preserves = this.structure['x-kubernetes-preserve-unknown-fields'] === true;
    this.keeps = inherited === 'listed' && preserves ? 'unknown' : inherited;
    this.isRoot = isRoot;
    this.#parent = isRoot ? undefined : parent;
  }

  static of({ schema, prunes }: Pick<CrdVersion, 'schema' | 'prunes'>): Structural {
    return new Structural(schema, prunes ? 'listed' : 'all', 'root');
  }

  get isDescribed(): boolean {
    return this !== Structural.ANY && this !== Structural.BARE;
  }

  get isResource(): boolean {
    return this.isRoot || this.structure['x-kubernetes-embedded-resource'] === true;
  }

  /** A type of JSON Schema, `int-or-string` or `any`. */
  get type(): string {
    return this.keywords['x-kubernetes-int-or-string'] === true ? 'int-or-string' : (this.keywords.type ?? 'any');
  }

  /** Whether a field with this schema stays when it is null. It may be refused all the same. */
  get keepsNull(): boolean {
    return this.keywords.nullable === true || this.keeps === 'all' || !this.isDescribed;
  }

  /** The server runs no CEL rule in or below a field that has no type in CEL. */
  get runsRules(): boolean {
    return this.#isTyped && (this.#parent?.runsRules ?? true);
  }

  get #isTyped(): boolean {
    if (this.type === 'array') return this.items.#isTyped;
    const values = this.type === 'object' && this.unlisted;
    return values && values.isDescribed ? values.#isTyped : this.type !== 'any';
  }

  get listed(): ReadonlyMap<string, Structural> {
    return (this.#listed ??= new Map(
      fieldsOf(this.structure).map(([name, schema]) => [name, this.#member(schema, this.isImplicit(name))]),
    ));
  }

  /** What governs the fields that are not listed, or undefined if they are pruned. */
  get unlisted(): Structural | undefined {
    const { additionalProperties } = this.structure;
    const values = mapping(additionalProperties);
    if (values) return (this.#values ??= this.#member(values, false));
    if (this.keeps === 'all') return Structural.ANY;
    // `true` keeps the entries, but gives no schema for what is in them. It wins over preserving unknown fields.
    if (typeof additionalProperties === 'boolean') return Structural.BARE;
    return this.keeps === 'unknown' ? Structural.ANY : undefined;
  }

  /** A list that preserves unknown fields does so for its items, and for theirs if they are lists. */
  get items(): Structural {
    const { items } = this.structure;
    if (items) return (this.#items ??= new Structural(items, this.keeps, this));
    return this.keeps === 'listed' ? Structural.BARE : Structural.ANY;
  }

  /** Whether both treat every value alike. Each stored resource asks this of the same pairs. */
  isSameAs(other: Structural): boolean {
    if (this.#compared?.other !== other) {
      const isAlike =
        this.keeps === other.keeps && this.isDescribed === other.isDescribed && this.runsRules === other.runsRules;
      this.#compared = { other, isSame: isAlike && equal(this.keywords.json, other.keywords.json) };
    }
    return this.#compared.isSame;
  }

  isImplicit(name: string): boolean {
    return this.isResource && IMPLICIT_FIELDS.includes(name);
  }

  /** Undefined if the field is pruned. */
  field(name: string): Structural | undefined {
    return this.listed.get(name) ?? (this.isImplicit(name) ? Structural.ANY : this.unlisted);
  }

  /** The path of everything that is described below this schema. */
  paths(path = ''): string[] {
    return this.#members(path).flatMap((member) => [member.path, ...member.schema.paths(member.path)]);
  }

  /** The schemas on the way to a path, from this one on. It stops short where nothing describes the next step. */
  trail(path: string, own = ''): Step[] {
    const next = this.#members(own).find((member) => isWithin(path, member.path));
    return [{ path: own, schema: this }, ...(next && path !== own ? next.schema.trail(path, next.path) : [])];
  }

  /** A schema stands at one path, so these are the same at each call. */
  #members(path: string): readonly Step[] {
    return (this.#steps ??= [
      ...[...this.listed].map(([name, schema]) => ({ path: fieldPath(path, name), schema })),
      ...(this.unlisted?.isDescribed ? [{ path: valuesPath(path), schema: this.unlisted }] : []),
      ...(this.items.isDescribed ? [{ path: itemsPath(path), schema: this.items }] : []),
    ]);
  }

  #member(schema: JsonObject, isImplicit: boolean): Structural {
    return new Structural(schema, isImplicit || this.keeps === 'all' ? 'all' : 'listed', this);
  }
}
