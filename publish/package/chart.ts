import { API_FORMAT } from '../../core/install/crds.ts';
import {
  entriesOf,
  isObject,
  objectAt,
  stringifyJson,
  withValue,
  type Json,
  type JsonObject,
} from '../../core/json/json.ts';
import { CRD, DEPLOYMENT, INSTALLATION, NAMESPACE, type Kind } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import installationSchema from '../../schemas/installation.schema.json' with { type: 'json' };
import controller from '../../templates/chart/controller.yaml.hbs';
import installation from '../../templates/chart/installation.yaml.hbs';
import namespaces from '../../templates/chart/namespaces.yaml.hbs';
import notes from '../../templates/chart/NOTES.txt.hbs';
import values from '../../templates/chart/values.yaml.hbs';
import type { Files, Installer } from './installer.ts';

export const asDocuments = (objects: readonly JsonObject[]): string => objects.map(stringifyYaml).join('---\n');

/** The API server drops a field that it does not know, whereas Helm can refuse it, and so catch a misspelling. */
function strict(schema: Json): Json {
  if (!isObject(schema)) return schema;
  const members = Object.fromEntries(entriesOf(schema).map(([key, value]) => [key, strict(value)]));
  const isClosed =
    schema['type'] === 'object' && 'properties' in schema && !schema['x-kubernetes-preserve-unknown-fields'];
  return isClosed ? { additionalProperties: false, ...members } : members;
}

function valuesSchema(): Json {
  const spec = objectAt(installationSchema as Json, 'properties', 'spec') ?? {};
  const texts = { type: 'object', additionalProperties: { type: 'string' } };
  const mappings = { type: 'array', items: { type: 'object' } };
  const properties = {
    image: { type: 'string', minLength: 1 },
    replicas: { type: 'integer', minimum: 0 },
    imagePullSecrets: mappings,
    nodeSelector: texts,
    tolerations: mappings,
  };
  return strict({
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: {
      spec: withValue(spec, ['properties', 'payloadDigest'], undefined),
      annotations: texts,
      controller: { type: 'object', properties },
      // Helm adds this to the values of a chart that is another's dependency.
      global: { type: 'object' },
    },
  });
}

/** The objects lie in plain files that the templates read, so that no text of theirs is taken for a template. */
export function chartOf({ index, image, objects }: Installer, version: string): Files {
  const templated = [CRD, NAMESPACE, DEPLOYMENT, INSTALLATION];
  const ofKind = (kind: Kind): KubeObject[] => objects.filter((object) => isKind(object, kind));
  const chart = {
    apiVersion: 'v2',
    name: index.name,
    description: `Installs and updates the operators of ${index.name}.`,
    type: 'application',
    version,
    appVersion: index.version,
    annotations: { 'bindata.dev/format-version': `${API_FORMAT}` },
  };
  return new Map([
    ['Chart.yaml', stringifyYaml(chart)],
    ['values.yaml', values.replace('IMAGE', () => stringifyJson(image))],
    ['values.schema.json', `${stringifyJson(valuesSchema(), 2)}\n`],
    ['crds/bindata.yaml', asDocuments(ofKind(CRD))],
    ['files/namespaces.yaml', stringifyYaml({ items: ofKind(NAMESPACE) })],
    ['files/access.yaml', asDocuments(objects.filter((object) => !isKind(object, ...templated)))],
    ['files/controller.yaml', asDocuments(ofKind(DEPLOYMENT))],
    ['files/installation.yaml', asDocuments(ofKind(INSTALLATION))],
    ['templates/namespaces.yaml', namespaces],
    ['templates/access.yaml', '{{ .Files.Get "files/access.yaml" }}\n'],
    ['templates/controller.yaml', controller],
    ['templates/installation.yaml', installation],
    ['templates/NOTES.txt', notes],
  ]);
}
