import { stringifyJson, type JsonObject } from '../json/json.ts';
import { conventionalResource, INSTALLATION } from '../kube/kinds.ts';
import { controllerName, DEPLOYMENT_STAGE, INFRASTRUCTURE_ONLY, UPDATE_TARGET_STAGE } from '../names.ts';
import { groupOf, type KubeObject } from '../kube/object.ts';
import type { PayloadIndex } from '../generated/index.ts';
import { boundPolicy, type PolicySpec } from './policy.ts';
import { IS_DELETION, protectionSpec } from './protection.ts';

const annotation = (object: string, name: string): string => `${object}.?metadata.?annotations[?'${name}']`;

/** Only a change is judged, so that a value which an update outdated does not block other edits. */
const isSet = (name: string): string =>
  `${annotation('object', name)}.hasValue() && ` +
  `(oldObject == null || ${annotation('object', name)} != ${annotation('oldObject', name)})`;

const unchanged = (field: string): string => `object.?spec.?${field} == oldObject.?spec.?${field}`;

function variables({ stages }: PayloadIndex): JsonObject[] {
  const shipped = stringifyJson(stages.map((stage) => stage.name));
  const expressions = {
    gate: `string(${annotation('object', UPDATE_TARGET_STAGE)}.orValue(''))`,
    setsGate: isSet(UPDATE_TARGET_STAGE),
    // After a rollback, the running version's stages may not be the ones that this policy shipped with.
    running: `oldObject == null ? [] : oldObject.?status.?stages.orValue([]).map(stage, string(stage.name))`,
    stages: `${shipped} + variables.running.filter(name, !(name in ${shipped}))`,
    reached:
      `oldObject != null && ${unchanged('targetVersion')} && ${unchanged('payloadDigest')} ` +
      `? string(oldObject.?status.?reachedStage.orValue('')) : ''`,
  };
  return Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
}

const VALIDATIONS = [
  {
    expression: '!variables.setsGate || variables.gate in variables.stages',
    messageExpression:
      `'${UPDATE_TARGET_STAGE}: there is no stage "' + variables.gate + '". ` +
      `Use one of: ' + variables.stages.join(', ')`,
  },
  {
    expression:
      '!variables.setsGate || !(variables.gate in variables.running) || ' +
      'variables.running.indexOf(variables.gate) >= variables.running.indexOf(variables.reached)',
    messageExpression:
      `'${UPDATE_TARGET_STAGE}: the update has already reached stage "' + variables.reached + '", so it cannot ` +
      `stop at the earlier stage "' + variables.gate + '". To go back, set spec.targetVersion'`,
  },
  {
    expression:
      `!(${isSet(DEPLOYMENT_STAGE)}) || ` +
      `${annotation('object', DEPLOYMENT_STAGE)}.orValue('') == '${INFRASTRUCTURE_ONLY}'`,
    message: `${DEPLOYMENT_STAGE}: the only value is "${INFRASTRUCTURE_ONLY}". Remove the annotation to resume`,
  },
];

/**
 * The protection shares the gates' policy, which is always there. So applying a payload without `protect` overwrites it,
 * where a policy of its own would need a tool that prunes.
 */
function withProtection(gates: PolicySpec, index: PayloadIndex): PolicySpec {
  const { matchConstraints, validations } = protectionSpec(index);
  const ofWrites = VALIDATIONS.map((it) => ({ ...it, expression: `${IS_DELETION} || ${it.expression}` }));
  return {
    ...gates,
    matchConstraints: { resourceRules: [...gates.matchConstraints.resourceRules, ...matchConstraints.resourceRules] },
    validations: [...ofWrites, ...validations],
  };
}

/** Rejects a wrong gate at once, with no certificate and even while the controller is down. */
export function gatePolicy(index: PayloadIndex): KubeObject[] {
  const rule = {
    apiGroups: [groupOf(INSTALLATION)],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: [conventionalResource(INSTALLATION)],
    resourceNames: [index.name],
  };
  const spec = { matchConstraints: { resourceRules: [rule] }, variables: variables(index), validations: VALIDATIONS };
  return boundPolicy(controllerName(index.name), index.name, index.protect ? withProtection(spec, index) : spec);
}
