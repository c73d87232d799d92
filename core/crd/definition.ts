import type { Json } from '../json/json.ts';
import { fields, optional, text, texts, withDefault, type Viewed } from '../json/view.ts';
import type { Kind } from '../kube/kinds.ts';
import { clientConfigView } from '../kube/webhooks.ts';

const conversionView = fields({ strategy: text, webhook: optional(fields({ clientConfig: clientConfigView })) });

/** A CRD apart from its versions and their schemas. */
export const crdView = fields({
  spec: fields({
    group: withDefault(text, ''),
    scope: text,
    names: fields({ kind: withDefault(text, ''), plural: text }),
    conversion: conversionView,
  }),
  status: fields({ storedVersions: texts }),
});

export type ConversionView = Viewed<typeof conversionView>;

export const converts = (crd: Json | undefined): boolean => crdView(crd).spec.conversion.strategy === 'Webhook';

/** The kind of a CRD's resources in one of its versions. */
export function kindIn(crd: Json | undefined, version: string): Kind {
  const { group, names } = crdView(crd).spec;
  return { apiVersion: `${group}/${version}`, kind: names.kind };
}

/** The API server insists that a CRD is named `plural.group`. */
export function splitCrdName(name: string): { readonly plural: string; readonly group: string } {
  const [plural = '', ...group] = name.split('.');
  return { plural, group: group.join('.') };
}
