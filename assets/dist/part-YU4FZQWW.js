import{a,b,c}from"./part-WOIGP5HM.js";import"./part-GCWBVXME.js";import"./part-BAA3J4FN.js";import"./part-AYHZPDM5.js";export{b as yaml,c as yamlFrontmatter,a as yamlLanguage};
