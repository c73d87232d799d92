import { basename } from 'node:path';
import type { Place } from '../../core/problems.ts';
import { anything, fields, listOf, text, textMap, withDefault, type Viewed } from '../../core/json/view.ts';
import { type YamlDocument } from '../../core/yaml/yaml.ts';
import { splitCrdName } from '../../core/crd/definition.ts';
import type { Bundle } from './bundle.ts';
import { apiView, type ApiView } from './csv.ts';

const PACKAGE_ANNOTATION = 'operators.operatorframework.io.bundle.package.v1';

export type Dependency = { readonly origin: Place } & (
  | { readonly type: 'package'; readonly name: string; readonly range?: string }
  | { readonly type: 'api'; readonly group: string; readonly version: string; readonly kind: string }
  | { readonly type: 'other'; readonly description: string }
);

/** What a bundle says about itself, beyond its objects. */
export type BundleFacts = {
  readonly package?: string;
  readonly version?: string;
  readonly relatedImages: string[];
  readonly dependencies: Dependency[];
};

/** A document from a bundle's metadata/ folder. */
export type MetadataDocument = YamlDocument & { readonly file: string };

/** The folder may hold other files, which need not even be YAML. */
export const holdsFacts = (file: string): boolean => /^(annotations|dependencies|properties)\./i.test(basename(file));

const entryView = fields({ type: withDefault(text, ''), value: anything });
const documentView = fields({ annotations: textMap, dependencies: listOf(entryView), properties: listOf(entryView) });
const constraintView = fields({
  packageName: withDefault(text, ''),
  version: text,
  versionRange: text,
  failureMessage: text,
  label: text,
});

export function factsOf({ csv: { spec }, origin }: Bundle, documents: readonly MetadataDocument[]): BundleFacts {
  const required = [...spec.customresourcedefinitions.required, ...spec.apiservicedefinitions.required];
  return {
    package: documents.map(({ value }) => documentView(value).annotations.get(PACKAGE_ANNOTATION)).find(Boolean),
    version: spec.version,
    relatedImages: spec.relatedImages.flatMap(({ image }) => image || []),
    dependencies: [...documents.flatMap(declaredIn), ...required.map((api) => apiDependency(api, origin))],
  };
}

function declaredIn({ file, value, lineOf }: MetadataDocument): Dependency[] {
  return (['dependencies', 'properties'] as const).flatMap((list) =>
    documentView(value)[list].flatMap((entry, index) => {
      const isDependency = list === 'dependencies' || /\.required$|^olm\.constraint$/.test(entry.type);
      return isDependency ? [dependencyOf(entry, { file, line: lineOf([list, index]) })] : [];
    }),
  );
}

/** A required CRD has no `group`, but its name is `<plural>.<group>`. */
function apiDependency({ group, name = '', version = '', kind = '' }: ApiView, origin: Place): Dependency {
  return { origin, type: 'api', group: group ?? splitCrdName(name).group, version, kind };
}

function dependencyOf({ type, value }: Viewed<typeof entryView>, origin: Place): Dependency {
  if (type.startsWith('olm.gvk')) return apiDependency(apiView(value), origin);
  const { packageName, version, versionRange, failureMessage, label } = constraintView(value);
  if (type.startsWith('olm.package'))
    return { origin, type: 'package', name: packageName, range: version ?? versionRange };
  const detail = failureMessage ?? label;
  return { origin, type: 'other', description: detail ? `${type} (${detail})` : type };
}
