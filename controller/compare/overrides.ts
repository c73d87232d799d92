import { objectAt, objectsAt, withValue, type JsonObject } from '../../core/json/json.ts';
import { DEPLOYMENT, STATEFUL_SET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { mainContainerName, mapContainers, mapImages, mapPodSpec, mergeByName } from '../../core/kube/pods.ts';
import type { ImageMirror, InstallationSpec, OperatorOverride } from '../../core/generated/installation.ts';

export function overrideFor(spec: InstallationSpec, operator: string | undefined): OperatorOverride {
  const operators = spec.operators ?? {};
  return (operator !== undefined && Object.hasOwn(operators, operator) ? operators[operator] : undefined) ?? {};
}

export function isEnabled(spec: InstallationSpec, operator: string | undefined): boolean {
  return overrideFor(spec, operator).enabled !== false;
}

/** The image with its registry spelled out, as a container runtime reads it. */
function inFull(image: string): string {
  const [first = '', ...rest] = image.split('/');
  if (rest.length === 0) return `docker.io/library/${image}`;
  return /[.:]|^localhost$/.test(first) ? image : `docker.io/${image}`;
}

export function mirrored(image: string, mirrors: readonly ImageMirror[]): string {
  const trimmed = mirrors.map(({ source, mirror }) => [source, mirror].map((text) => text.replace(/\/+$/, '')));
  for (const [source = '', mirror] of trimmed.toSorted(([a = ''], [b = '']) => b.length - a.length)) {
    // After a bare host a colon starts a port, which makes it another registry.
    const boundary = source.includes('/') ? /^([/:@]|$)/ : /^\//;
    const match = [image, inFull(image)].find(
      (name) => name.startsWith(source) && boundary.test(name.slice(source.length)),
    );
    if (match) return `${mirror}${match.slice(source.length)}`;
  }
  return image;
}

function overrideContainer(container: JsonObject, { image, resources, env }: OperatorOverride): JsonObject {
  const merged = (key: 'requests' | 'limits'): JsonObject | undefined =>
    resources?.[key]
      ? { ...objectAt(container, 'resources', key), ...resources[key] }
      : objectAt(container, 'resources', key);
  return {
    ...container,
    ...(image && { image }),
    ...(env && { env: mergeByName(objectsAt(container, 'env'), env) }),
    ...(resources && {
      resources: { ...objectAt(container, 'resources'), requests: merged('requests'), limits: merged('limits') },
    }),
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
  const { imagePullSecrets, imageMirrors = [] } = spec;
  const main = isMain ? mainContainerName(object) : undefined;
  const overridden = mapPodSpec(object, (pod) => ({
    ...mapContainers(pod, (container) =>
      container['name'] === main ? overrideContainer(container, override) : container,
    ),
    ...(nodeSelector && { nodeSelector }),
    ...(tolerations && { tolerations }),
    ...(imagePullSecrets?.length && {
      imagePullSecrets: mergeByName(objectsAt(pod, 'imagePullSecrets'), imagePullSecrets),
    }),
  }));
  const scales = replicas !== undefined && isKind(object, DEPLOYMENT, STATEFUL_SET);
  const scaled = scales ? withValue(overridden, ['spec', 'replicas'], replicas) : overridden;
  return mapImages(scaled, (image) => mirrored(image, imageMirrors));
}
