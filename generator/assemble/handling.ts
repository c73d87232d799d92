import type { CaSource, IndexedObject } from '../../core/generated/index.ts';
import { annotationOf } from '../../core/kube/object.ts';
import { CA_FROM, GENERATED } from '../../core/names.ts';
import { matches } from '../transform/exclude.ts';
import type { Member, Part } from './members.ts';

type Handling = Pick<IndexedObject, 'hook' | 'beforeHooks' | 'generated' | 'caFrom' | 'optional'>;

const isGenerated = ({ object }: Member): boolean => annotationOf(object, GENERATED) !== undefined;

function caSourceOf({ object, operator }: Member, members: readonly Member[]): CaSource | undefined {
  const [name, key] = annotationOf(object, CA_FROM)?.split('/') ?? [];
  if (name === undefined || key === undefined) return undefined;
  const secret = members.find((it) => it.operator === operator && it.object.metadata.name === name && isGenerated(it));
  const namespace = secret?.object.metadata.namespace;
  return namespace === undefined ? undefined : { namespace, name, key };
}

export const isNamedOptional = ({ object }: Member, part: Part | undefined): boolean =>
  (part?.settings.optional ?? []).some((selector) => matches(selector, object));

/** What the index says of an object that is not simply applied in its turn. */
export function handlingOf(member: Member, part: Part | undefined, members: readonly Member[]): Handling {
  return {
    hook: member.hook,
    beforeHooks: member.beforeHooks,
    generated: isGenerated(member) || undefined,
    caFrom: caSourceOf(member, members),
    optional: isNamedOptional(member, part) || undefined,
  };
}
