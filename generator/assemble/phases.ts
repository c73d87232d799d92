import { CRD } from '../../core/kube/kinds.ts';
import { groupKindOf, identityOf, refOf } from '../../core/kube/object.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { podOf, referencesOf } from '../../core/kube/pods.ts';
import type { Phase } from '../../core/generated/index.ts';
import { ofKind } from '../model/manifest.ts';
import { definedKind } from '../transform/scope.ts';
import type { Member } from './members.ts';

/** Tells each member's phase: its kind's, or `resources` for what needs a running operator. */
export function phaseFinder(members: readonly Member[]): (member: Member) => Phase {
  const ownKinds = new Set(ofKind(members, CRD).map(({ object }) => definedKind(object)));
  const readByOperators = new Set(
    members.flatMap(({ object, isResource }) =>
      (isResource ? [] : referencesOf(podOf(object))).map(({ kind, name }) =>
        identityOf({ ...kind, namespace: object.metadata.namespace, name }),
      ),
    ),
  );
  return ({ object, isResource }) => {
    const phase = phaseOf(object);
    if (phase === 'namespaces' || phase === 'crds') return phase;
    // Whatever an operator's Pod reads cannot wait for that Pod to be ready.
    if (isResource) return readByOperators.has(identityOf(refOf(object))) ? phase : 'resources';
    return phase !== 'certificates' && ownKinds.has(groupKindOf(object)) ? 'resources' : phase;
  };
}
