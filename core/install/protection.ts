/** What `protect: true` adds to admission. */
import type { PayloadIndex } from '../generated/index.ts';
import { stringifyJson, type JsonObject } from '../json/json.ts';
import { fields, listOf, texts } from '../json/view.ts';
import { conventionalResource, CRD, INSTALLATION, NAMESPACE, type Kind } from '../kube/kinds.ts';
import { groupOf, isKind, type KubeObject, type ObjectRef } from '../kube/object.ts';
import { unique } from '../lists.ts';
import { ALLOW_DELETE, INSTALLATION_LABEL, protectionName } from '../names.ts';
import { ownCrds } from './crds.ts';
import { boundPolicy, type PolicySpec } from './policy.ts';

/** `objects` are those of the payload. */
export type Protected = Pick<PayloadIndex, 'name' | 'namespace'> & { readonly objects: readonly ObjectRef[] };

export const IS_DELETION = "request.operation == 'DELETE'";

/** No rule has `resourceNames`, since the request that deletes a whole collection carries no name. */
const RULES = [INSTALLATION, CRD, NAMESPACE].map((kind): JsonObject => ({
  apiGroups: [groupOf(kind)],
  apiVersions: ['*'],
  operations: ['DELETE'],
  resources: [conventionalResource(kind)],
}));

function refusal(kind: Kind, isGuarded: string, consequence: string): JsonObject {
  const resource = conventionalResource(kind);
  const command = `kubectl annotate --overwrite ${[resource, groupOf(kind)].filter(Boolean).join('.')}`;
  const isAllowed = `oldObject.metadata.?annotations[?'${ALLOW_DELETE}'].orValue('') == 'true'`;
  return {
    expression: [
      `!(${IS_DELETION})`,
      `request.resource.resource != '${resource}'`,
      `!(${isGuarded})`,
      'has(oldObject.metadata.deletionTimestamp)',
      isAllowed,
    ].join(' || '),
    messageExpression:
      `'it is protected, because deleting it ${consequence}. To allow that, run: ${command} ' + ` +
      `string(oldObject.metadata.name) + ' ${ALLOW_DELETE}=true'`,
    reason: 'Forbidden',
  };
}

/** The label also covers what has left the payload and is kept. A shared Namespace may have another payload's. */
export function protectionSpec({ name, namespace, objects }: Protected): PolicySpec {
  const isNamed = (names: readonly string[]): string => `oldObject.metadata.name in ${stringifyJson(unique(names))}`;
  const isLabelled = `oldObject.metadata.?labels[?'${INSTALLATION_LABEL}'].orValue('') == '${name}'`;
  const namespaces = objects.filter((object) => isKind(object, NAMESPACE)).map((object) => object.name);
  const crds = ownCrds().map((crd) => crd.metadata.name);
  return {
    matchConstraints: { resourceRules: RULES },
    validations: [
      refusal(INSTALLATION, isNamed([name]), 'removes the operators'),
      refusal(CRD, `${isLabelled} || ${isNamed(crds)}`, 'deletes every resource of its kind'),
      refusal(NAMESPACE, `${isLabelled} || ${isNamed([namespace, ...namespaces].toSorted())}`, 'deletes all in it'),
    ],
  };
}

/**
 * Admission cannot guard a policy, so the one in install/ goes with that folder, and a second `kubectl delete -k` would
 * meet no refusal. This one is an object of the payload: it outlasts install/, and serves the direct way too.
 */
export function protectionPolicy(subject: Protected): KubeObject[] {
  return boundPolicy(protectionName(subject.name), subject.name, protectionSpec(subject));
}

const rulesView = fields({
  spec: fields({ matchConstraints: fields({ resourceRules: listOf(fields({ operations: texts })) }) }),
});

export function guardsDeletion(policy: KubeObject | undefined): boolean {
  return rulesView(policy).spec.matchConstraints.resourceRules.some(({ operations }) => operations.includes('DELETE'));
}
