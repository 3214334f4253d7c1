# Joins the report's page and its layout engine into one string, in skerry/page.h.
find_file(DAGRE_JS dagre.js REQUIRED PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data)

file(GLOB parts CONFIGURE_DEPENDS *.html *.css *.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
foreach(part ${parts} ${DAGRE_JS})
  cmake_path(GET part FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${part} ${name})
endforeach()
string(CONFIGURE "${page_html}" page @ONLY)
file(CONFIGURE OUTPUT ../skerry/page.h @ONLY
  CONTENT "constexpr char kPage[] = R\"page(@page@)page\";\n")
