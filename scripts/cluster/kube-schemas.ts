import { compareText, entriesOf, parseJson, stringifyJson, type Json } from '../../core/json/json.ts';
import { anything, fields, listOf, mapping, mappings, text, texts, withDefault } from '../../core/json/view.ts';
import { releaseOf } from '../../core/kube/version.ts';
import type { Cluster } from './cluster.ts';

const word = withDefault(text, '');
const schemaView = fields({
  $ref: text,
  allOf: mappings,
  type: text,
  format: text,
  default: anything,
  properties: mapping,
  required: texts,
  items: mapping,
  additionalProperties: mapping,
  'x-kubernetes-list-type': text,
  'x-kubernetes-list-map-keys': texts,
  'x-kubernetes-group-version-kind': listOf(fields({ group: word, version: word, kind: word })),
});
const documentView = fields({ paths: mapping, components: fields({ schemas: mapping }) });

/** OpenAPI calls many fields required that the server does without. In these types it means what it says. */
const ENFORCES_REQUIRED =
  /^(apps\.v1\.(Deployment|DaemonSet|StatefulSet)Spec|batch\.v1\.(Cron)?JobSpec|core\.v1\.(PodSpec|Container|ContainerPort|ServicePort|Volume|VolumeMount)|rbac\.v1\.((Cluster)?RoleBinding|PolicyRule|Subject)|admissionregistration\.v1\.(Mutating|Validating)Webhook)$/;

const shortName = (name: string): string => name.split('.').slice(-3).join('.');

/** Puts OpenAPI's schemas into the notation that core/kube/schemas.ts explains. */
class Notation {
  readonly types = new Map<string, Record<string, string>>();
  readonly #schemas: ReadonlyMap<string, Json>;

  constructor(schemas: ReadonlyMap<string, Json>) {
    this.#schemas = schemas;
  }

  named(name: string): string {
    const { properties, required, 'x-kubernetes-group-version-kind': kinds } = schemaView(this.#schemas.get(name));
    if (!properties) return name.endsWith('.Quantity') ? 'quantity' : this.#of(this.#schemas.get(name));
    const short = shortName(name);
    if (this.types.has(short)) return short;
    const members: Record<string, string> = {};
    this.types.set(short, members);
    for (const [field, schema] of entriesOf(properties)) {
      // The generator drops an object's status, and the types below it are a third of all.
      const type = field === 'status' && kinds.length > 0 ? 'any' : this.#of(schema);
      members[field] = ENFORCES_REQUIRED.test(short) && required.includes(field) ? `${type}!` : type;
    }
    return short;
  }

  #of(schema: Json | undefined): string {
    const { type = 'any', format, items, additionalProperties: values } = schemaView(schema);
    const name = referenceIn(schema);
    if (name) return this.named(name);
    if (items) return `[${this.#keysOf(schema)}]${this.#of(items)}`;
    if (values) return `{}${this.#of(values)}`;
    if (format === 'int-or-string' || format === 'byte') return format;
    return type === 'object' ? 'any' : type;
  }

  #keysOf(schema: Json | undefined): string {
    const { items, 'x-kubernetes-list-type': type, 'x-kubernetes-list-map-keys': keys } = schemaView(schema);
    if (type !== 'map') return type === 'set' ? '.' : '';
    const { properties = {} } = schemaView(this.#schemas.get(referenceIn(items) ?? ''));
    return keys.map((key) => [key, text(schemaView(properties[key]).default)].filter(Boolean).join('=')).join(',');
  }
}

function referenceIn(schema: Json | undefined): string | undefined {
  const { $ref, allOf } = schemaView(schema);
  return ($ref ?? schemaView(allOf[0]).$ref)?.split('/').at(-1);
}

const inLines = (entries: Iterable<readonly [string, Json]>): string =>
  [...entries]
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([key, value]) => `${stringifyJson(key)}:${stringifyJson(value)}`)
    .join(',\n');

/** The text of core/generated/kube-schemas.json, from a cluster that has no CRDs. */
export async function kubeSchemasOf(cluster: Pick<Cluster, 'kubectl'>): Promise<string> {
  const read = async (path: string): Promise<Json> => parseJson(await cluster.kubectl(['get', '--raw', path]));
  const groups = Object.keys(documentView(await read('/openapi/v3')).paths ?? {}).filter((path) =>
    /^(api|apis\/[^/]+)\/v\d+$/.test(path),
  );
  const schemas = new Map<string, Json>();
  for (const group of groups) {
    const found = documentView(await read(`/openapi/v3/${group}`)).components.schemas;
    for (const [name, schema] of entriesOf(found)) schemas.set(name, schema);
  }
  const notation = new Notation(schemas);
  const kinds = [...schemas].flatMap(([name, schema]) => {
    const { properties = {}, 'x-kubernetes-group-version-kind': own } = schemaView(schema);
    const isObject = referenceIn(properties['metadata'])?.endsWith('.ObjectMeta');
    return (isObject ? own : []).map(
      ({ group, version, kind }) => [`${group}${group && '/'}${version} ${kind}`, notation.named(name)] as const,
    );
  });
  const release = releaseOf(fields({ gitVersion: word })(await read('/version')).gitVersion)
    ?.slice(0, 2)
    .join('.');
  return `{"release":"${release}",\n"kinds":{\n${inLines(kinds)}},\n"types":{\n${inLines(notation.types)}}}\n`;
}
