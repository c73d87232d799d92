import { at, withChanged, type JsonObject } from '../json/json.ts';
import { anything, fields, flag, jsonOf, list, listOf, mapping, mappings, number, optional } from '../json/view.ts';
import { text, texts, withJson, type Viewed } from '../json/view.ts';
import { CONFIG_MAP, CRON_JOB, JOB, POD, REPLICA_SET, SECRET, WORKLOADS, type Kind } from './kinds.ts';
import { annotationOf, isKind, type KubeObject } from './object.ts';
import { memoized } from '../memoized.ts';

const referenceView = optional(fields({ name: text, optional: flag }));
const driverView = optional(fields({ secretRef: referenceView }));

const envVarView = withJson({
  name: text,
  value: text,
  valueFrom: optional(fields({ secretKeyRef: referenceView, configMapKeyRef: referenceView })),
});

/** `command`, `args` and `containerPort` are as they were written, so that a value of the wrong type can be reported. */
export const containerView = withJson({
  name: text,
  image: text,
  command: list,
  args: list,
  env: listOf(envVarView),
  envFrom: listOf(fields({ secretRef: referenceView, configMapRef: referenceView })),
  ports: listOf(fields({ containerPort: anything, hostPort: number })),
  resources: fields({ limits: mapping, requests: mapping }),
  volumeMounts: listOf(withJson({ name: text, mountPath: text })),
  securityContext: fields({
    privileged: flag,
    allowPrivilegeEscalation: flag,
    runAsUser: number,
    capabilities: fields({ add: texts }),
  }),
});

const volumeView = withJson({
  name: text,
  secret: optional(fields({ secretName: text, optional: flag, items: mappings })),
  configMap: referenceView,
  projected: fields({ sources: listOf(fields({ secret: referenceView, configMap: referenceView })) }),
  hostPath: fields({ path: text }),
  csi: fields({ nodePublishSecretRef: referenceView }),
  azureFile: fields({ secretName: text }),
  cephfs: driverView,
  cinder: driverView,
  flexVolume: driverView,
  iscsi: driverView,
  rbd: driverView,
  scaleIO: driverView,
  storageos: driverView,
});

export const podSpecView = fields({
  serviceAccountName: text,
  serviceAccount: text,
  priorityClassName: text,
  runtimeClassName: text,
  imagePullSecrets: listOf(referenceView),
  initContainers: listOf(containerView),
  containers: listOf(containerView),
  ephemeralContainers: listOf(containerView),
  volumes: listOf(volumeView),
  hostNetwork: flag,
  hostPID: flag,
  hostIPC: flag,
  securityContext: fields({ runAsUser: number }),
});

export type PodSpecView = Viewed<typeof podSpecView>;
export type ContainerView = Viewed<typeof containerView>;
type VolumeView = Viewed<typeof volumeView>;

const workloadView = fields({ spec: fields({ template: mapping }) });

/** The Pod template of a Deployment, StatefulSet or DaemonSet, which has labels and annotations as an object does. */
export const podTemplateOf = (workload: KubeObject): JsonObject | undefined => workloadView(workload).spec.template;

export function podSpecPath(object: Kind): string[] | undefined {
  if (isKind(object, ...WORKLOADS, REPLICA_SET, JOB)) return ['spec', 'template', 'spec'];
  if (isKind(object, CRON_JOB)) return ['spec', 'jobTemplate', 'spec', 'template', 'spec'];
  return isKind(object, POD) ? ['spec'] : undefined;
}

export function podSpecOf(object: KubeObject): JsonObject | undefined {
  const path = podSpecPath(object);
  return path && mapping(at(object, ...path));
}

/** What holds the Pod's metadata and spec: a Pod itself, or the template of any kind that makes Pods. */
export function podOrTemplateOf(object: KubeObject): JsonObject | undefined {
  const path = podSpecPath(object);
  return path && mapping(at(object, ...path.slice(0, -1)));
}

/** An object that runs no Pod reads as an empty spec. */
export const podOf = memoized((object: KubeObject): PodSpecView => podSpecView(podSpecOf(object)));

/** An object that runs no Pod is returned as it is. */
export function mapPodSpec(object: KubeObject, change: (pod: JsonObject) => JsonObject): KubeObject {
  const path = podSpecPath(object);
  return path ? withChanged(object, path, change) : object;
}

const CONTAINER_LISTS = ['initContainers', 'containers'];

/** The containers that a Pod starts with. Ephemeral ones are only ever added to a running Pod. */
export const allContainers = (pod: PodSpecView): ContainerView[] => [...pod.initContainers, ...pod.containers];

export function mapContainers(pod: JsonObject, change: (container: JsonObject) => JsonObject): JsonObject {
  const keys = CONTAINER_LISTS.filter((key) => Array.isArray(pod[key]));
  return { ...pod, ...Object.fromEntries(keys.map((key) => [key, mappings(pod[key]).map(change)])) };
}

/** Replaces the entries with the same `name` in place, and appends the others. */
export function mergeByName(entries: readonly JsonObject[], changes: readonly JsonObject[]): JsonObject[] {
  const byName = new Map([...entries, ...changes].map((item) => [item['name'], item]));
  return [...byName.values()];
}

/** The container that runs the operator: the one kubectl would pick, else `manager`, else the first. */
export function mainContainerOf(workload: KubeObject): ContainerView | undefined {
  const { containers } = podOf(workload);
  const named = (wanted = ''): ContainerView | undefined => containers.find(({ name }) => name === wanted);
  const preferred = annotationOf(podTemplateOf(workload), 'kubectl.kubernetes.io/default-container');
  return named(preferred) ?? named('manager') ?? containers[0];
}

export const mainContainerName = (workload: KubeObject): string | undefined => mainContainerOf(workload)?.name;

/** Sets environment variables in the main container, in place of any that have their names. */
export function withMainEnv(workload: KubeObject, variables: readonly JsonObject[]): KubeObject {
  const main = mainContainerOf(workload);
  if (!main) return workload;
  const extended = { ...main.json, env: mergeByName(jsonOf(main.env), variables) };
  return mapPodSpec(workload, (pod) => mapContainers(pod, (other) => (other === main.json ? extended : other)));
}

/** Rewrites each container's image and each `RELATED_IMAGE_*` value. */
export function mapImages(object: KubeObject, change: (image: string) => string): KubeObject {
  const changeContainer = (container: JsonObject): JsonObject => {
    const { image, env } = containerView(container);
    const variables = env.map(({ name, value, json }) =>
      value && name?.startsWith('RELATED_IMAGE_') ? { ...json, value: change(value) } : json,
    );
    return { ...container, ...(env.length > 0 && { env: variables }), ...(image && { image: change(image) }) };
  };
  return mapPodSpec(object, (pod) => mapContainers(pod, changeContainer));
}

export function imagesOf(object: KubeObject): string[] {
  const images = new Set<string>();
  mapImages(object, (image) => {
    images.add(image);
    return image;
  });
  return [...images];
}

/** A Secret or ConfigMap that a Pod names in its own namespace. */
export type PodReference = {
  readonly kind: Kind;
  readonly name: string;
  readonly optional: boolean;
  /** Who gets its content: the Pod's own containers, a debugging one, the image pull, or the driver of a volume. */
  readonly reader: 'container' | 'ephemeralContainer' | 'imagePull' | 'volumeDriver';
};

type Reference = Partial<NonNullable<Viewed<typeof referenceView>>> | undefined;

function references(kind: Kind, reader: PodReference['reader'], found: readonly Reference[]): PodReference[] {
  return found.flatMap((one) => (one?.name ? [{ kind, name: one.name, optional: one.optional === true, reader }] : []));
}

function containerReferences({ env, envFrom }: ContainerView, reader: PodReference['reader']): PodReference[] {
  const secrets = [...env.map(({ valueFrom }) => valueFrom?.secretKeyRef), ...envFrom.map((one) => one.secretRef)];
  const maps = [...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef), ...envFrom.map((one) => one.configMapRef)];
  return [...references(SECRET, reader, secrets), ...references(CONFIG_MAP, reader, maps)];
}

function volumeReferences(volume: VolumeView): PodReference[] {
  const { secret, configMap, projected, csi, azureFile, cephfs, cinder, flexVolume, iscsi, rbd, scaleIO } = volume;
  const sources = [{ secret: secret && { ...secret, name: secret.secretName }, configMap }, ...projected.sources];
  const drivers = [cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, volume.storageos].map((one) => one?.secretRef);
  return [
    ...sources.flatMap((source) => [
      ...references(SECRET, 'container', [source.secret]),
      ...references(CONFIG_MAP, 'container', [source.configMap]),
    ]),
    ...references(SECRET, 'volumeDriver', [csi.nodePublishSecretRef, { name: azureFile.secretName }, ...drivers]),
  ];
}

/** Every field that Kubernetes' own VisitPodSecretNames and VisitPodConfigmapNames visit. */
export function referencesOf(pod: PodSpecView): PodReference[] {
  return [
    ...allContainers(pod).flatMap((container) => containerReferences(container, 'container')),
    ...pod.ephemeralContainers.flatMap((container) => containerReferences(container, 'ephemeralContainer')),
    ...pod.volumes.flatMap(volumeReferences),
    ...references(SECRET, 'imagePull', pod.imagePullSecrets),
  ];
}

export type SecretUse = { readonly name: string; readonly optional: boolean };

/** The Secrets whose content reaches a Pod's own containers, each once. Only these are a reason to restart it. */
export function secretsUsedBy(pod: JsonObject | undefined): SecretUse[] {
  const uses = new Map<string, boolean>();
  for (const { kind, name, optional: isOptional, reader } of referencesOf(podSpecView(pod))) {
    if (kind === SECRET && reader === 'container') uses.set(name, (uses.get(name) ?? true) && isOptional);
  }
  return [...uses].map(([name, isOptional]) => ({ name, optional: isOptional }));
}
