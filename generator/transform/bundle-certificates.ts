import { objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import { API_SERVICE } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { containersOf, mapPodSpec, mergeByName } from '../../core/kube/pods.ts';
import { mapObjects, ofKind, type Step } from '../model/manifest.ts';
import { calledServices, calls, selects } from './calls.ts';
import { mountPathOf, webhookCertDir } from './mounts.ts';

/** Where aggregated API servers, and webhooks written for early OLM, look. The files have other names there. */
const API_CERT_DIR = '/apiserver.local.config/certificates';
const API_FILES = [
  { key: 'tls.crt', path: 'apiserver.crt' },
  { key: 'tls.key', path: 'apiserver.key' },
];

type Spot = {
  readonly volume: string;
  readonly dirOf: (container: JsonObject) => string;
  readonly items?: JsonObject[];
};

const WEBHOOK_SPOT: Spot = { volume: 'webhook-cert', dirOf: webhookCertDir };
const API_SPOT: Spot = { volume: 'apiservice-cert', dirOf: () => API_CERT_DIR, items: API_FILES };

/** A bundle counts on OLM to mount a serving certificate, in place of whatever it has at those paths. */
export const mountBundleCertificates: Step = (manifests, { format }) => {
  if (format !== 'bundle') return manifests;
  const services = calledServices(manifests).map(({ object }) => object);
  const servesApi = (service: KubeObject): boolean =>
    ofKind(manifests, API_SERVICE).some(({ object }) => calls(object, service));
  return mapObjects(manifests, (object) => {
    const service = services.find((candidate) => selects(candidate, object));
    if (!service) return object;
    const secret = `${service.metadata.name}-cert`;
    return mapPodSpec(object, (pod) => {
      // A volume at the webhook path shows where the operator looks. Without one it may be either place.
      const needsBoth =
        servesApi(service) || volumesAt(pod, WEBHOOK_SPOT).length === 0 || volumesAt(pod, API_SPOT).length > 0;
      const spots = needsBoth ? [WEBHOOK_SPOT, API_SPOT] : [WEBHOOK_SPOT];
      return spots.reduce((rest, spot) => mount(rest, spot, secret), pod);
    });
  });
};

function volumesAt(pod: JsonObject, { dirOf }: Spot): string[] {
  return objectsAt(pod, 'containers').flatMap((container) =>
    objectsAt(container, 'volumeMounts')
      .filter((entry) => mountPathOf(entry) === dirOf(container))
      .flatMap((entry) => stringAt(entry, 'name') ?? []),
  );
}

function mount(pod: JsonObject, spot: Spot, secretName: string): JsonObject {
  const volumes = objectsAt(pod, 'volumes');
  const mounted = containersOf(pod).flatMap((container) =>
    objectsAt(container, 'volumeMounts').map(({ name }) => name),
  );
  const existing = volumesAt(pod, spot);
  const freeName = mounted.includes(spot.volume) ? `olm-${spot.volume}` : spot.volume;
  const names = existing.length > 0 ? existing : [freeName];
  const containers = objectsAt(pod, 'containers').map((container) => {
    const mountPath = spot.dirOf(container);
    const isThere = (entry: JsonObject): boolean => mountPathOf(entry) === mountPath;
    if (objectsAt(container, 'volumeMounts').some(isThere)) return container;
    const added = { name: names[0], mountPath, readOnly: true };
    return { ...container, volumeMounts: [...objectsAt(container, 'volumeMounts'), added] };
  });
  const replacements = names.map((name) => {
    const own = objectsAt(
      volumes.find((volume) => volume['name'] === name),
      'secret',
      'items',
    );
    return { name, secret: { secretName, items: existing.length > 0 && own.length > 0 ? own : spot.items } };
  });
  return { ...pod, containers, volumes: mergeByName(volumes, replacements) };
}
