import { basename } from 'node:path';
import { objectsAt, stringAt, type Json, type JsonObject } from '../../core/json/json.ts';
import type { Place } from '../../core/problems.ts';
import { mapEvery } from '../../core/every.ts';
import { parseDocuments } from '../../io/documents.ts';
import type { InputFile } from '../../io/files.ts';
import type { Bundle } from './bundle.ts';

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

export function factsOf({ csv, origin }: Bundle, metadata: readonly InputFile[]): BundleFacts {
  const known = metadata.filter(({ file }) => /^(annotations|dependencies|properties)\./i.test(basename(file)));
  const documents = mapEvery(known, (input) =>
    parseDocuments(input).map((document) => ({ file: input.file, document })),
  ).flat();
  const declared = documents.flatMap(({ file, document }) =>
    ['dependencies', 'properties'].flatMap((list) =>
      objectsAt(document.value, list).flatMap((entry, index) => {
        const isDependency =
          list === 'dependencies' || /\.required$|^olm\.constraint$/.test(stringAt(entry, 'type') ?? '');
        return isDependency ? [dependencyOf(entry, { file, line: document.lineOf([list, index]) })] : [];
      }),
    ),
  );
  const required = ['customresourcedefinitions', 'apiservicedefinitions'].flatMap((section) =>
    objectsAt(csv, 'spec', section, 'required').map((api) => apiDependency(api, origin)),
  );
  return {
    package: documents.map(({ document }) => stringAt(document.value, 'annotations', PACKAGE_ANNOTATION)).find(Boolean),
    version: stringAt(csv, 'spec', 'version'),
    relatedImages: objectsAt(csv, 'spec', 'relatedImages').flatMap((entry) => stringAt(entry, 'image') || []),
    dependencies: [...declared, ...required],
  };
}

/** A required CRD has no `group`, but its name is `<plural>.<group>`. */
function apiDependency(api: Json | undefined, origin: Place): Dependency {
  const group = stringAt(api, 'group') ?? stringAt(api, 'name')?.replace(/^[^.]*\./, '') ?? '';
  return { origin, type: 'api', group, version: stringAt(api, 'version') ?? '', kind: stringAt(api, 'kind') ?? '' };
}

function dependencyOf(entry: JsonObject, origin: Place): Dependency {
  const type = stringAt(entry, 'type') ?? '';
  const { value } = entry;
  if (type.startsWith('olm.gvk')) return apiDependency(value, origin);
  if (type.startsWith('olm.package')) {
    const range = stringAt(value, 'version') ?? stringAt(value, 'versionRange');
    return { origin, type: 'package', name: stringAt(value, 'packageName') ?? '', range };
  }
  const detail = stringAt(value, 'failureMessage') ?? stringAt(value, 'label');
  return { origin, type: 'other', description: detail ? `${type} (${detail})` : type };
}
