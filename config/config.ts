import { dirname, resolve } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Path } from '../core/json/json.ts';
import { InputError, suggest, type Place, type Problem } from '../core/problems.ts';
import { stageCondition } from '../core/names.ts';
import { decodeText } from '../core/yaml/text.ts';
import type { Config, OperatorConfig } from '../core/generated/config.ts';
import type { Stage } from '../core/generated/index.ts';
import { validator } from '../core/json/validate.ts';
import { parseYaml } from '../core/yaml/yaml.ts';
import configSchema from '../schemas/config.schema.json' with { type: 'json' };
import { readInput } from '../io/files.ts';
import { parseReference } from '../core/kube/image.ts';
import { CONFIG_FILE } from './file-name.ts';

const DEFAULT_STAGES = [{ name: 'infrastructure', infrastructure: true }, { name: 'services' }];
const validateConfig = validator<Config>(configSchema);

/** An entry of `operators` with `defaults` filled in. */
export type Operator = {
  readonly settings: OperatorConfig & { readonly stage: string };
  /** Where a setting stands in the config: in the operator's entry, or under `defaults`. */
  readonly placeOf: (...path: Path) => Place;
  readonly inherits: (setting: keyof OperatorConfig) => boolean;
};

export type LoadedConfig = {
  /** As written. */
  readonly config: Config;
  readonly file: string;
  /** Of the file's text. */
  readonly checksum: string;
  /** The absolute folder that the config's paths are relative to. */
  readonly root: string;
  readonly namespace: string;
  readonly stages: readonly Stage[];
  readonly operators: readonly Operator[];
  readonly placeOf: (...path: Path) => Place;
};

/** Reads and checks bindata.yaml. Throws an InputError with every problem. */
export function loadConfig(file: string = CONFIG_FILE): LoadedConfig {
  const bytes = readInput(file, file, 'Run "bindata init" to start one, or name yours with --config.');
  return parseConfig(decodeText(bytes, file), file);
}

export function parseConfig(text: string, file: string): LoadedConfig {
  const [document, extra] = parseYaml(text, file);
  if (!document) throw new InputError({ file, message: 'the config is empty', remedy: 'Add "name" and "operators".' });
  if (extra) {
    const remedy = 'Remove the "---" above this line.';
    throw new InputError({ file, line: extra.line, message: 'the config has a second document', remedy });
  }
  const config = validateConfig(document.value, { file, line: document.line, lineOf: document.lineOf });
  const placeOf = (...path: Path): Place => ({ file, line: document.lineOf(path) });
  const stages = (config.stages ?? DEFAULT_STAGES).map(({ name, infrastructure = false }) => ({
    name,
    infrastructure,
  }));
  const operators = config.operators.map((own, index): Operator => {
    const inherits = (key: string | number): boolean => !(key in own) && key in (config.defaults ?? {});
    return {
      settings: { stage: stages.at(-1)?.name ?? '', pinImages: config.pinImages, ...config.defaults, ...own },
      placeOf: (...path) => placeOf(...(inherits(path[0] ?? '') ? ['defaults'] : ['operators', index]), ...path),
      inherits,
    };
  });
  const namespace = config.namespace ?? `${config.name}-system`;
  const loaded = {
    config,
    file,
    checksum: sha256(text),
    root: dirname(resolve(file)),
    namespace,
    stages,
    operators,
    placeOf,
  };
  const problems = [stageProblems, operatorProblems, certificateProblems, controllerProblems].flatMap((check) =>
    check(loaded),
  );
  if (problems.length > 0) throw new InputError(problems);
  return loaded;
}

function stageProblems({ stages, placeOf }: LoadedConfig): Problem[] {
  return stages.flatMap(({ name, infrastructure }, index): Problem[] => {
    const place = placeOf('stages', index);
    const earlier = stages.slice(0, index);
    const twin = earlier.find((other) => stageCondition(other.name) === stageCondition(name));
    if (twin) {
      const message = `stages "${twin.name}" and "${name}" would share the condition ${stageCondition(name)}`;
      return [{ ...place, message, remedy: 'Give each stage its own name.' }];
    }
    const ordinary = earlier.find((other) => !other.infrastructure);
    if (!infrastructure || !ordinary) return [];
    const message = `the infrastructure stage "${name}" comes after "${ordinary.name}", which is not one`;
    return [{ ...place, message, remedy: 'List the infrastructure stages first.' }];
  });
}

function operatorProblems({ operators, stages, config, placeOf }: LoadedConfig): Problem[] {
  const stageNames = stages.map(({ name }) => name);
  const names = config.operators.map(({ name }) => name);
  const unknownStage = (stage: string | undefined, place: Place): Problem[] =>
    stage === undefined || stageNames.includes(stage)
      ? []
      : [{ ...place, message: `there is no stage "${stage}"`, remedy: suggest(stage, stageNames) }];
  const repeated = operators
    .filter(({ settings }, index) => names.indexOf(settings.name) < index)
    .map((operator) => ({
      ...operator.placeOf('name'),
      message: `two operators are named "${operator.settings.name}"`,
      remedy: 'Give each operator its own name.',
    }));
  return [
    ...unknownStage(config.defaults?.stage, placeOf('defaults', 'stage')),
    ...config.operators.flatMap(({ stage }, index) => unknownStage(stage, placeOf('operators', index, 'stage'))),
    ...repeated,
  ];
}

function certificateProblems({ config: { certificates }, placeOf }: LoadedConfig): Problem[] {
  if (certificates?.provider !== 'openshift-service-ca' || !certificates.issuerRef) return [];
  const message = 'issuerRef has no meaning for the provider openshift-service-ca';
  return [{ ...placeOf('certificates', 'issuerRef'), message, remedy: 'Remove it, or use the provider cert-manager.' }];
}

/** An image with a variable is left for Flux or envsubst to complete. */
function controllerProblems({ config: { controller }, placeOf }: LoadedConfig): Problem[] {
  const image = controller?.image;
  if (image === undefined || image.includes('$') || (parseReference(image) && !image.includes('://'))) return [];
  const remedy = 'Write it as registry/repository, in lower case and without a scheme.';
  return [{ ...placeOf('controller', 'image'), message: 'controller.image is not an image reference', remedy }];
}
