import { mapPodSpec, mergeByName, podSpecView } from '../../core/kube/pods.ts';
import { jsonOf } from '../../core/json/view.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { policyRuleView } from '../../core/kube/rbac.ts';
import { installOf, type Bundle } from './bundle.ts';

const VARIABLE = 'OPERATOR_CONDITION_NAME';

/** A wildcard says nothing about what an operator does, so only a rule that names the resource counts. */
function writesConditions(bundle: Bundle): boolean {
  const { permissions, clusterPermissions } = installOf(bundle);
  return [...permissions, ...clusterPermissions]
    .flatMap(({ rules }) => rules.map(policyRuleView))
    .some(
      ({ resources, verbs }) =>
        resources.includes('operatorconditions') && verbs.some((verb) => ['update', 'patch', '*'].includes(verb)),
    );
}

/**
 * Some operators exit without the variable. Others take it as proof that OLM runs, and exit when they cannot write
 * the OperatorCondition that it names. Those start without it, and are known by their permissions.
 */
export function withConditionName(bundle: Bundle, deployment: KubeObject): KubeObject {
  const { operatorConditionName: setting = false } = bundle.settings;
  if (setting === 'auto' ? writesConditions(bundle) : !setting) return deployment;
  const variable = { name: VARIABLE, value: bundle.csv.metadata.name };
  return mapPodSpec(deployment, (pod) => ({
    ...pod,
    containers: podSpecView(pod).containers.map(({ json, env }) => ({
      ...json,
      env: mergeByName(jsonOf(env), [variable]),
    })),
  }));
}
