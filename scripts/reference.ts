import { readFileSync } from 'node:fs';
import { at, entriesOf, isObject, objectAt, objectsAt, parseJson, stringAt, stringsAt } from '../core/json/json.ts';
import type { JsonObject } from '../core/json/json.ts';

type Section = { readonly title: string; readonly schema: string; readonly lead: string };

const SECTIONS: readonly Section[] = [
  {
    title: 'bindata.yaml',
    schema: 'config',
    lead: 'Paths are relative to the file. `defaults` takes the settings of an operator, apart from `name` and `source`.',
  },
  {
    title: 'Installation',
    schema: 'installation',
    lead: '`bindata.dev/v1alpha1`, cluster-scoped, and named as its payload. [Updates](updates.md) describes its annotations.',
  },
  {
    title: 'Rollout',
    schema: 'rollout',
    lead: '`bindata.dev/v1alpha1`, cluster-scoped. See [Secret rotation](rotation.md#rollouts).',
  },
];

/** Their members repeat others', or are Kubernetes' own. */
const NOT_EXPANDED =
  /^(defaults|patches|(operators\[\]\.)?env|status\.conditions|spec\..*\.(env|tolerations|resources))$/;

function resolved(schema: JsonObject, root: JsonObject): JsonObject {
  const path = stringAt(schema, '$ref')?.split('/').slice(1);
  return path ? { ...objectAt(root, ...path), ...schema } : schema;
}

function typeOf(schema: JsonObject, root: JsonObject): string {
  const [choices, items] = [stringsAt(schema, 'enum'), objectAt(schema, 'items')];
  if (stringsAt(schema, 'type').length > 0) return stringsAt(schema, 'type').join(' or ').replace('array', 'list');
  if (choices.length > 0) return choices.map((choice) => `\`${choice}\``).join(', ');
  if (items) return `list of ${typeOf(resolved(items, root), root)}s`;
  if (objectAt(schema, 'additionalProperties')) return 'map';
  const alternatives = objectsAt(schema, 'anyOf').map((other) => typeOf(other, root));
  return alternatives.join(' or ') || (stringAt(schema, 'type') ?? 'any');
}

function rowsOf(schema: JsonObject, path: string, root: JsonObject): string[] {
  if (NOT_EXPANDED.test(path)) return [];
  const [items, values] = [objectAt(schema, 'items'), objectAt(schema, 'additionalProperties')];
  if (items) return rowsOf(resolved(items, root), `${path}[]`, root);
  if (values) return rowsOf(values, `${path}.NAME`, root);
  return entriesOf(objectAt(schema, 'properties')).flatMap(([name, member]) => {
    const field = isObject(member) ? resolved(member, root) : {};
    const key = path === '' ? name : `${path}.${name}`;
    const type = `${typeOf(field, root)}${stringsAt(schema, 'required').includes(name) ? ', required' : ''}`;
    const meaning = (stringAt(field, 'description') ?? '').replace(/[|<*]/g, '\\$&');
    const isMereHolder = meaning === '' && at(field, 'properties') !== undefined;
    return [...(isMereHolder ? [] : [`| \`${key}\` | ${type} | ${meaning} |`]), ...rowsOf(field, key, root)];
  });
}

/** The text of docs/reference.md. */
export function referencePage(): string {
  const sections = SECTIONS.map(({ title, schema, lead }) => {
    const root = objectAt(parseJson(readFileSync(`schemas/${schema}.schema.json`, 'utf8'))) ?? {};
    return [`## ${title}`, '', lead, '', '| Key | Type | Meaning |', '|---|---|---|', ...rowsOf(root, '', root)].join(
      '\n',
    );
  });
  const lead = [
    "Look up a key of `bindata.yaml` here, or a field of the two kinds that bindata adds to a cluster. For a command's flags,",
    'run it with `--help`, as in `bindata apply --help`. `make generated` writes this page from `schemas/`.',
  ].join('\n');
  return `${['# Reference', lead, ...sections].join('\n\n')}\n`;
}
