import Handlebars from 'handlebars';
import { stringifyJson, type Json, type JsonObject } from '../../core/json/json.ts';
import { isKubeObject, type KubeObject } from '../../core/kube/object.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';

/** JSON is YAML, so a value passed through `quote` can never change the structure around it. */
const helpers = { quote: (value: Json): string => stringifyJson(value) };

export const TEMPLATE_OPTIONS = { noEscape: true, strict: true };

/** Compiles, unless the build has, a template of ours that yields one object. Operators' manifests never pass through here. */
export function objectTemplate<Values extends JsonObject>(source: string): (values: Values) => KubeObject {
  const render = Handlebars.compile<Values>(source, TEMPLATE_OPTIONS);
  return (values) => {
    const [document] = parseYaml(render(values, { helpers }), 'template');
    if (!isKubeObject(document?.value)) throw new Error('a template did not yield an object');
    return document.value;
  };
}
