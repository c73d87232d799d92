import { at, type Json, type Path } from '../json/json.ts';
import type { KubeObject } from '../kube/object.ts';
import { decode } from './decoding.ts';
import { Structural } from './structural.ts';
import { violationsOf } from './violations.ts';

/** What the API server has against a resource that is applied for the first time. */
export type ResourceFault = { readonly path: Path } & (
  | { readonly is: 'unknown'; readonly known: readonly string[] }
  /** The field is not stored, but the resource is. */
  | { readonly is: 'dropped' }
  /** This is found after mutating admission, which may yet put it right. */
  | { readonly is: 'invalid'; readonly fate: string }
);

const schemaBelow = (schema: Structural | undefined, step: string | number): Structural | undefined =>
  typeof step === 'number' ? schema?.items : schema?.field(step);

/** Server-side apply refuses much of what a plain create would drop. */
function faultsOfDropped(resource: Json, path: Path, root: Structural): ResourceFault[] {
  const above = path
    .slice(0, -1)
    .reduce<(Structural | undefined)[]>((all, step) => [...all, schemaBelow(all.at(-1), step)], [root]);
  const own = schemaBelow(above.at(-1), path.at(-1) ?? '');
  const isNull = at(resource, ...path) === null;
  if (own && isNull)
    return own.type === 'any' ? [] : [{ is: 'invalid', path, fate: 'would be refused: it must not be null' }];
  // It takes any field in an object that lists none, and anywhere below one that preserves unknown fields.
  const known = [...(above.at(-1)?.listed.keys() ?? [])];
  const isOpen = own !== undefined || known.length === 0 || above.some((schema) => schema?.keeps !== 'listed');
  return [isOpen ? { is: 'dropped', path } : { is: 'unknown', path, known }];
}

/** Leaves out what cannot be told without the server. */
export function resourceFaultsOf(resource: KubeObject, schema: Structural): ResourceFault[] {
  const { value, losses } = decode(resource, schema);
  return [
    ...losses.flatMap(({ place, fate }) => (fate === 'dropped' ? faultsOfDropped(resource, place, schema) : [])),
    ...violationsOf(value, schema, { stored: null })
      .filter(({ isCertain }) => isCertain)
      .map(({ place, fate }): ResourceFault => ({ is: 'invalid', path: place, fate })),
  ];
}
