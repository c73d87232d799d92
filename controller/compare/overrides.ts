import { entriesOf, equal, withValue, type Json, type JsonObject } from '../../core/json/json.ts';
import { fields, list, mapping, mappings } from '../../core/json/view.ts';
import { DAEMON_SET, DEPLOYMENT, STATEFUL_SET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { mainContainerName, mapContainers, mapPodSpec, mergeByName } from '../../core/kube/pods.ts';
import { isOnByDefault } from '../../core/payload/disabled.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type {
  ContainerOverride,
  InstallationSpec,
  OperatorOverride,
  PodDefaults,
} from '../../core/generated/installation.ts';

export function overrideFor(spec: InstallationSpec, operator: string | undefined): OperatorOverride {
  const operators = spec.operators ?? {};
  return (operator !== undefined && Object.hasOwn(operators, operator) ? operators[operator] : undefined) ?? {};
}

export function isEnabled(spec: InstallationSpec, operator: string | undefined, { index }: Payload): boolean {
  return overrideFor(spec, operator).enabled ?? isOnByDefault(index, operator);
}

export const isSuspended = (spec: InstallationSpec, operator: string | undefined): boolean =>
  overrideFor(spec, operator).suspend === true;

function own<T>(settings: Readonly<Record<string, T>> | undefined, name: Json | undefined): T | undefined {
  return settings && typeof name === 'string' && Object.hasOwn(settings, name) ? settings[name] : undefined;
}

export function replicasFor(
  spec: InstallationSpec,
  { operator, name }: { operator?: string; name: string },
): number | undefined {
  const override = overrideFor(spec, operator);
  return own(override.workloads, name)?.replicas ?? override.replicas;
}

const resourcesView = fields({ requests: mapping, limits: mapping });

function overrideContainer(container: JsonObject, { image, resources, env }: ContainerOverride = {}): JsonObject {
  const has = mapping(container['resources']);
  const merged = (key: 'requests' | 'limits'): JsonObject | undefined =>
    resources?.[key] ? { ...resourcesView(has)[key], ...resources[key] } : resourcesView(has)[key];
  return {
    ...container,
    ...(image && { image }),
    ...(env && { env: mergeByName(mappings(container['env']), env) }),
    ...(resources && { resources: { ...has, requests: merged('requests'), limits: merged('limits') } }),
  };
}

/** Programs disagree on whether they read these in upper or in lower case. */
function proxyVariables({ httpProxy, httpsProxy, noProxy }: NonNullable<PodDefaults['proxy']>): ContainerOverride {
  const values = entriesOf({ HTTP_PROXY: httpProxy, HTTPS_PROXY: httpsProxy, NO_PROXY: noProxy });
  const env = values.flatMap(([name, value]) =>
    [name, name.toLowerCase()].map((it) => ({ name: it, value: value as string })),
  );
  return env.length > 0 ? { env } : {};
}

/** A DaemonSet is there for every node, so no default narrows it. */
function withDefaults(pod: JsonObject, defaults: PodDefaults, isDaemonSet: boolean): JsonObject {
  const { proxy = {}, nodeSelector, tolerations, priorityClassName } = defaults;
  const added = tolerations?.filter((toleration) => !list(pod['tolerations']).some((it) => equal(it, toleration)));
  return {
    ...mapContainers(pod, (container) => overrideContainer(container, proxyVariables(proxy))),
    ...(nodeSelector && !isDaemonSet && { nodeSelector: { ...mapping(pod['nodeSelector']), ...nodeSelector } }),
    ...(added && { tolerations: [...list(pod['tolerations']), ...added] }),
    ...(priorityClassName && !pod['priorityClassName'] && { priorityClassName }),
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
  const workload = own(override.workloads, object.metadata.name);
  const { nodeSelector, tolerations, priorityClassName } = { ...override, ...workload };
  const { imagePullSecrets, defaults = {} } = spec;
  const main = isMain ? mainContainerName(object) : undefined;
  const overridden = mapPodSpec(object, (pod) => ({
    ...mapContainers(withDefaults(pod, defaults, isKind(object, DAEMON_SET)), (container) =>
      overrideContainer(
        container['name'] === main ? overrideContainer(container, override) : container,
        own(workload?.containers, container['name']),
      ),
    ),
    ...(nodeSelector && { nodeSelector }),
    ...(tolerations && { tolerations }),
    ...(priorityClassName && { priorityClassName }),
    ...(imagePullSecrets?.length && {
      imagePullSecrets: mergeByName(mappings(pod['imagePullSecrets']), imagePullSecrets),
    }),
  }));
  const replicas = replicasFor(spec, { operator, name: object.metadata.name });
  const scales = replicas !== undefined && isKind(object, DEPLOYMENT, STATEFUL_SET);
  return scales ? withValue(overridden, ['spec', 'replicas'], replicas) : overridden;
}
