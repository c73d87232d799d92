import { equal, withValue, type JsonObject } from '../../core/json/json.ts';
import { fields, mapping, mappings } from '../../core/json/view.ts';
import { crdView } from '../../core/crd/definition.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { INJECT_CA_FROM } from '../../core/names.ts';
import { annotationOf } from '../../core/kube/object.ts';
import { Api, type Access } from './api.ts';
import { certificateView, tlsSecretView } from './cert-manager-views.ts';
import { ControlLoop, type Cache, type Task } from './control-loop.ts';

/** It reads the caches that it is given, so their owner wakes it. */
type Injector = Pick<ControlLoop, 'wake' | 'stop'>;
type Inject = (object: JsonObject, ca: string) => JsonObject;

const configurationView = fields({ webhooks: mappings });

const intoWebhooks: Inject = (object, ca) => {
  const webhooks = configurationView(object).webhooks.map((webhook) =>
    withValue(webhook, ['clientConfig', 'caBundle'], ca),
  );
  return webhooks.length > 0 ? { ...object, webhooks } : object;
};

const TARGETS: Readonly<Record<string, Inject>> = {
  '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations': intoWebhooks,
  '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations': intoWebhooks,
  '/apis/apiregistration.k8s.io/v1/apiservices': (object, ca) => withValue(object, ['spec', 'caBundle'], ca),
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions': (object, ca) =>
    crdView(object).spec.conversion.webhook
      ? withValue(object, ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'], ca)
      : object,
};

/** Keeps the CA that `caFor` gives, in base64, in every `caBundle` of an object. It is given the object's metadata. */
export async function injectionTasks(
  api: Api,
  loop: ControlLoop,
  caFor: (metadata: JsonObject) => string | undefined,
): Promise<() => Task[]> {
  const targets = await Promise.all(
    Object.entries(TARGETS).map(async ([path, inject]) => ({
      path,
      inject,
      objects: await loop.watch(path, { metadataOnly: true }),
    })),
  );
  const checked = new Map<string, string>();

  function taskFor(path: string, metadata: JsonObject, inject: Inject): Task | [] {
    const ca = caFor(metadata);
    const state = `${metadataOf(metadata).resourceVersion} ${ca}`;
    if (ca === undefined || checked.get(path) === state) return [];
    return async () => {
      const object = mapping(await api.send('GET', path)) ?? {};
      const injected = caFor(object) === ca ? inject(object, ca) : object;
      if (!equal(object, injected)) await api.send('PUT', path, injected);
      checked.set(path, state);
    };
  }

  return () =>
    targets.flatMap(({ path, inject, objects }) =>
      [...objects].flatMap(([name, object]) => taskFor(`${path}/${name}`, object, inject)),
    );
}

/** Writes as cert-manager's injector does by default: an update, under the same field manager. */
export async function startCaInjectorStandIn(access: Access, certificates: Cache, secrets: Cache): Promise<Injector> {
  const api = new Api(access, 'cert-manager-cainjector');
  const loop = new ControlLoop(api);
  const tasks = await injectionTasks(api, loop, (metadata) => {
    const certificate = certificates.get(annotationOf(metadata, INJECT_CA_FROM) ?? '');
    const secret = secrets.get(`${certificate?.metadata.namespace}/${certificateView(certificate).spec.secretName}`);
    return tlsSecretView(secret).data['ca.crt'];
  });
  loop.start(tasks);
  return loop;
}
