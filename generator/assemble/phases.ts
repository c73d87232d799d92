import { stringifyJson } from '../../core/json/json.ts';
import { CONFIG_MAP, CRD, SECRET } from '../../core/kube/kinds.ts';
import { groupKindOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { podSpecOf } from '../../core/kube/pods.ts';
import type { Phase } from '../../core/generated/index.ts';
import { ofKind } from '../model/manifest.ts';
import { definedKind } from '../transform/scope.ts';
import type { Member } from './members.ts';

/** Tells each member's phase: its kind's, or `resources` for what needs a running operator. */
export function phaseFinder(members: readonly Member[]): (member: Member) => Phase {
  const ownKinds = new Set(ofKind(members, CRD).map(({ object }) => definedKind(object)));
  const isReadByOperator = ({ metadata }: KubeObject): boolean =>
    members.some(
      ({ object, isResource }) =>
        !isResource &&
        object.metadata.namespace === metadata.namespace &&
        stringifyJson(podSpecOf(object) ?? null).includes(`"${metadata.name}"`),
    );
  return ({ object, isResource }) => {
    const phase = phaseOf(object);
    if (phase === 'namespaces' || phase === 'crds') return phase;
    // Whatever an operator's Pod mounts cannot wait for that Pod to be ready.
    if (isResource) return isKind(object, SECRET, CONFIG_MAP) && isReadByOperator(object) ? phase : 'resources';
    return phase !== 'certificates' && ownKinds.has(groupKindOf(object)) ? 'resources' : phase;
  };
}
