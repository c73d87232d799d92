import { posix } from 'node:path';
import Handlebars from 'handlebars';
import { CONFIG_FILE } from '../../config/file-name.ts';
import type { OperatorConfig, Source } from '../../core/generated/config.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import preset from '../../renovate/default.json' with { type: 'json' };
import configTemplate from '../../templates/starter/bindata.yaml.hbs';
import dockerfile from '../../templates/starter/Dockerfile.hbs';
import example from '../../templates/starter/example.yaml.hbs';
import makefile from '../../templates/starter/Makefile.hbs';
import workflow from '../../templates/starter/workflow.yaml.hbs';
import { asName } from './guess.ts';

export const EXAMPLE: OperatorConfig = { name: 'example', source: { path: 'operators/example' } };

const RENOVATE_FILES = [
  ...['', '.github/', '.gitlab/'].flatMap((folder) => [`${folder}renovate.json`, `${folder}renovate.json5`]),
  ...['', '.json', '.json5'].map((extension) => `.renovaterc${extension}`),
];
/** Renovate looks for a commit only after the repository and the ref. */
const KEY_ORDER: readonly (keyof Source)[] = [
  'image',
  'git',
  'url',
  'chart',
  'catalog',
  'package',
  'channel',
  'version',
  'ref',
  'commit',
  'path',
];

export type Starter = {
  readonly file: string;
  readonly content: string | Uint8Array;
  /** What the user has to do for it to take effect. */
  readonly todo?: string;
};

export type Project = {
  readonly name: string;
  readonly image: string;
  readonly operators: readonly OperatorConfig[];
  /** The stages before the last one, if the operators need certain ones. */
  readonly stages: readonly string[];
  /** Its path in the repository, at whose top GitHub and Renovate look for their files. */
  readonly subfolder: string;
  /** The text of a file that the project has already. */
  readonly read: (file: string) => string | undefined;
};

function fill(template: string, values: object): string {
  const helpers = { quote: (text: string): string => stringifyYaml(text).trimEnd() };
  return Handlebars.compile(template, { noEscape: true })(values, { helpers });
}

/** The files of a new project. One whose usual name is taken by something else gets a name of its own. */
export function startersFor(project: Project): Starter[] {
  const { operators, read } = project;
  const isForeign = (file: string, ours: RegExp): boolean => read(file) !== undefined && !ours.test(read(file) ?? '');
  const dockerfileName = isForeign('Dockerfile', /\.bindata\/bindata\.mjs/) ? 'bindata.Dockerfile' : 'Dockerfile';
  const ownMakefile = ['GNUmakefile', 'makefile', 'Makefile'].find((file) => isForeign(file, /^bindata-check:/m));
  const included = ownMakefile !== undefined && /^-?include .*bindata\.mk/m.test(read(ownMakefile) ?? '');
  return [
    { file: CONFIG_FILE, content: configOf(project) },
    ...(operators.includes(EXAMPLE) ? [{ file: `${EXAMPLE.source.path}/manifests.yaml`, content: example }] : []),
    {
      file: ownMakefile === undefined ? 'Makefile' : 'bindata.mk',
      content: fill(makefile, { dockerfile: dockerfileName }),
      todo:
        ownMakefile === undefined || included ? undefined : `Add "include bindata.mk" to the end of ${ownMakefile}.`,
    },
    { file: dockerfileName, content: dockerfile },
    { file: `${dockerfileName}.dockerignore`, content: '*\n!.bindata/bindata.mjs\n!bindata\n' },
    renovateConfig(project),
    workflowOf(project),
  ];
}

function configOf({ name, image, operators, stages }: Project): string {
  const entriesOf = (source: Source): object[] =>
    KEY_ORDER.flatMap((key) => (source[key] === undefined ? [] : { key, value: source[key] }));
  return fill(configTemplate, {
    name,
    image,
    stages: stages.length > 0 ? stages : ['infrastructure'],
    operators: operators.map((one) => ({ ...one, source: entriesOf(one.source) })),
  });
}

const atTop = (subfolder: string, file: string): string => posix.relative(`/${subfolder}`, `/${file}`);

const asWord = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'"'"'`)}'`);

/** Several projects may share a repository, so each has a workflow of its own. */
function workflowOf({ subfolder, read }: Project): Starter {
  const [program, config] = ['.bindata/bindata.mjs', CONFIG_FILE].map((file) => asWord(posix.join(subfolder, file)));
  const run = (command: string): string => `node ${program} ${command}${subfolder && ` --config ${config}`}`;
  const fileOf = (name: string): string => atTop(subfolder, `.github/workflows/${name}.yaml`);
  const isTaken = subfolder !== '' && read(fileOf('bindata'))?.includes(`${program} `) === false;
  const name = isTaken ? `bindata-${asName(subfolder)}` : 'bindata';
  return {
    file: fileOf(name),
    content: fill(workflow, {
      name,
      check: run('generate --check'),
      report: run('report --github'),
      publish: `node ${program} publish${subfolder && ` --payload ${asWord(`${subfolder}/bindata`)}`}`,
    }),
  };
}

function renovateConfig({ read, operators, subfolder }: Project): Starter {
  const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;
  const command = subfolder === '' ? 'make bindata' : `make -C ${asWord(subfolder)} bindata`;
  const { $schema, ...settings } = { ...preset, postUpgradeTasks: { ...preset.postUpgradeTasks, commands: [command] } };
  const own = RENOVATE_FILES.map((file) => atTop(subfolder, file)).find((file) => read(file) !== undefined);
  if (own !== undefined && !read(own)?.includes(command)) {
    const todo = `Add "local>OWNER/REPOSITORY//${posix.join(subfolder, '.bindata/renovate')}" to "extends" in ${own}.`;
    return { file: '.bindata/renovate.json', content: json({ $schema, ...settings }), todo };
  }
  // In a folder that is itself a source, only a hidden file is not taken for a manifest.
  const usual = operators.some(({ source }) => source.path === '.') ? '.renovaterc.json' : 'renovate.json';
  return {
    file: own ?? atTop(subfolder, usual),
    content: json({ $schema, extends: ['config:recommended'], ...settings }),
  };
}
