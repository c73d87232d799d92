import type { JsonObject } from '../../core/json/json.ts';
import { API_SERVICE } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { allContainers, mapPodSpec, mergeByName, podSpecView, type ContainerView } from '../../core/kube/pods.ts';
import { jsonOf } from '../../core/json/view.ts';
import { mapObjects, ofKind, type Transform } from '../model/manifest.ts';
import { calledServices, calls, selects } from './calls.ts';
import { mountPathOf, webhookCertDir, withoutVolumes } from './mounts.ts';

/** Where aggregated API servers, and webhooks written for early OLM, look. The files have other names there. */
const API_CERT_DIR = '/apiserver.local.config/certificates';
const API_FILES = [
  { key: 'tls.crt', path: 'apiserver.crt' },
  { key: 'tls.key', path: 'apiserver.key' },
];

type CertificateMount = {
  readonly volume: string;
  readonly dirOf: (container: ContainerView) => string;
  readonly items?: JsonObject[];
};

const WEBHOOK_MOUNT: CertificateMount = { volume: 'webhook-cert', dirOf: webhookCertDir };
const API_MOUNT: CertificateMount = { volume: 'apiservice-cert', dirOf: () => API_CERT_DIR, items: API_FILES };
const OLM_MOUNTS = [WEBHOOK_MOUNT, API_MOUNT];

/** A bundle counts on OLM to mount a serving certificate, in place of whatever it has at those paths. */
export const mountBundleCertificates: Transform = (manifests, { format, settings }) => {
  if (format !== 'bundle') return manifests;
  const services = (settings.ownCa ? [] : calledServices(manifests)).map(({ object }) => object);
  const servesApi = (service: KubeObject): boolean =>
    ofKind(manifests, API_SERVICE).some(({ object }) => calls(object, service));
  return mapObjects(manifests, (object) => {
    const service = services.find((candidate) => selects(candidate, object));
    if (!service) return mapPodSpec(object, withoutDanglingMounts);
    const secret = `${service.metadata.name}-cert`;
    return mapPodSpec(object, (pod) => {
      // A volume at the webhook path shows where the operator looks. Without one it may be either place.
      const needsBoth =
        servesApi(service) || volumesAt(pod, WEBHOOK_MOUNT).length === 0 || volumesAt(pod, API_MOUNT).length > 0;
      const mounts = needsBoth ? OLM_MOUNTS : [WEBHOOK_MOUNT];
      return mounts.reduce((rest, wanted) => mount(rest, wanted, secret), withNamedVolumes(pod, secret));
    });
  });
};

function volumesAt(pod: JsonObject, { dirOf }: CertificateMount): string[] {
  return podSpecView(pod).containers.flatMap((container) =>
    container.volumeMounts.filter((entry) => mountPathOf(entry) === dirOf(container)).flatMap(({ name }) => name ?? []),
  );
}

const usualVolumes = (pod: JsonObject): string[] => OLM_MOUNTS.flatMap((wanted) => volumesAt(pod, wanted));

/** OLM defines its two volumes, in place of any of their names, so a container may mount them wherever it likes. */
function withNamedVolumes(pod: JsonObject, secretName: string): JsonObject {
  const spec = podSpecView(pod);
  const mounted = allContainers(spec).flatMap(({ volumeMounts }) => volumeMounts.map(({ name }) => name));
  const named = OLM_MOUNTS.filter(({ volume }) => mounted.includes(volume) && !usualVolumes(pod).includes(volume));
  const volumes = named.map(({ volume, items }) => ({ name: volume, secret: { secretName, items } }));
  return { ...pod, volumes: mergeByName(jsonOf(spec.volumes), volumes) };
}

/** Once its webhooks are switched off, a Pod has no certificate to mount. */
function withoutDanglingMounts(pod: JsonObject): JsonObject {
  const defined = podSpecView(pod).volumes.map(({ name }) => name);
  return withoutVolumes(
    pod,
    OLM_MOUNTS.map(({ volume }) => volume).filter((name) => !defined.includes(name)),
  );
}

function mount(pod: JsonObject, wanted: CertificateMount, secretName: string): JsonObject {
  const spec = podSpecView(pod);
  const existing = volumesAt(pod, wanted);
  const freeName = usualVolumes(pod).includes(wanted.volume) ? `olm-${wanted.volume}` : wanted.volume;
  const names = existing.length > 0 ? existing : [freeName];
  const containers = spec.containers.map((container) => {
    const { volumeMounts, json } = container;
    const mountPath = wanted.dirOf(container);
    if (volumeMounts.some((entry) => mountPathOf(entry) === mountPath)) return json;
    return { ...json, volumeMounts: [...jsonOf(volumeMounts), { name: names[0], mountPath, readOnly: true }] };
  });
  const replacements = names.map((name) => {
    const own = spec.volumes.find((volume) => volume.name === name)?.secret?.items ?? [];
    return { name, secret: { secretName, items: existing.length > 0 && own.length > 0 ? [...own] : wanted.items } };
  });
  return { ...pod, containers, volumes: mergeByName(jsonOf(spec.volumes), replacements) };
}
