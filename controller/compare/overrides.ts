import { withValue, type JsonObject } from '../../core/json/json.ts';
import { fields, mapping, mappings } from '../../core/json/view.ts';
import { DEPLOYMENT, STATEFUL_SET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { mainContainerName, mapContainers, mapPodSpec, mergeByName } from '../../core/kube/pods.ts';
import { isOnByDefault } from '../../core/payload/disabled.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { InstallationSpec, OperatorOverride } from '../../core/generated/installation.ts';

export function overrideFor(spec: InstallationSpec, operator: string | undefined): OperatorOverride {
  const operators = spec.operators ?? {};
  return (operator !== undefined && Object.hasOwn(operators, operator) ? operators[operator] : undefined) ?? {};
}

export function isEnabled(spec: InstallationSpec, operator: string | undefined, { index }: Payload): boolean {
  return overrideFor(spec, operator).enabled ?? isOnByDefault(index, operator);
}

const resourcesView = fields({ requests: mapping, limits: mapping });

function overrideContainer(container: JsonObject, { image, resources, env }: OperatorOverride): JsonObject {
  const own = mapping(container['resources']);
  const merged = (key: 'requests' | 'limits'): JsonObject | undefined =>
    resources?.[key] ? { ...resourcesView(own)[key], ...resources[key] } : resourcesView(own)[key];
  return {
    ...container,
    ...(image && { image }),
    ...(env && { env: mergeByName(mappings(container['env']), env) }),
    ...(resources && { resources: { ...own, requests: merged('requests'), limits: merged('limits') } }),
  };
}

/** `isMain` marks the workload that runs the operator itself, whose main container takes image, env and resources. */
export function withOverrides(
  object: KubeObject,
  spec: InstallationSpec,
  operator: string | undefined,
  isMain: boolean,
): KubeObject {
  const override = overrideFor(spec, operator);
  const { replicas, nodeSelector, tolerations } = override;
  const { imagePullSecrets } = spec;
  const main = isMain ? mainContainerName(object) : undefined;
  const overridden = mapPodSpec(object, (pod) => ({
    ...mapContainers(pod, (container) =>
      container['name'] === main ? overrideContainer(container, override) : container,
    ),
    ...(nodeSelector && { nodeSelector }),
    ...(tolerations && { tolerations }),
    ...(imagePullSecrets?.length && {
      imagePullSecrets: mergeByName(mappings(pod['imagePullSecrets']), imagePullSecrets),
    }),
  }));
  const scales = replicas !== undefined && isKind(object, DEPLOYMENT, STATEFUL_SET);
  return scales ? withValue(overridden, ['spec', 'replicas'], replicas) : overridden;
}
