# gpushim_add_kernels(TARGET SOURCE... [OPTIONS OPTION...])
#
# The sources become ordinary C and C++ sources of the target, so CMake itself works out their flags
# and follows their headers. A definition marks each, and the target's compiler launcher hands the
# marked ones to gpushim-cc.

function(_gpushim_mark_of target result)
  string(HEX "${target}" id)
  set(${result} GPUSHIM__FOR_${id} PARENT_SCOPE)
endfunction()

# This runs last of all, so that it sees any launcher that the project sets.
function(_gpushim_set_launchers)
  get_property(targets GLOBAL PROPERTY _gpushim_targets)
  list(REMOVE_DUPLICATES targets)
  foreach(target IN LISTS targets)
    _gpushim_mark_of(${target} mark)
    get_property(cc TARGET ${target} PROPERTY _gpushim_cc)
    foreach(language C CXX)
      get_property(own TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
      set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
        bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launch.sh" "${cc}" ${mark} ${own} ${mark})
    endforeach()
  endforeach()
endfunction()

function(gpushim_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" OPTIONS)
  if(NOT TARGET ${target} OR NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpushim_add_kernels takes a target and its sources, not '${ARGV}'")
  endif()
  _gpushim_mark_of(${target} mark)
  list(JOIN given_OPTIONS " " options)
  get_property(cc TARGET gpushim::cc PROPERTY IMPORTED_LOCATION)

  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    if(source MATCHES "\\.c$")
      set(language C)
      set(library gpushim::gpushim)
    elseif(source MATCHES "\\.cu$")
      set(language CXX)
      set(library gpushim::cuda)
    else()
      message(FATAL_ERROR "gpushim_add_kernels takes .c and .cu files, not '${source}'")
    endif()
    if(NOT CMAKE_${language}_COMPILER_LOADED)
      message(FATAL_ERROR "'${source}' needs ${language} among the project's languages")
    endif()

    get_filename_component(source "${source}" ABSOLUTE)
    target_sources(${target} PRIVATE "${source}")
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES
      LANGUAGE ${language} SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
      CXX_SCAN_FOR_MODULES OFF)
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND
      PROPERTY COMPILE_DEFINITIONS "${mark}=${options}")
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND
      PROPERTY OBJECT_DEPENDS "${cc}")

    # Either form of target_link_libraries would forbid the project the other.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
  endforeach()

  get_property(is_deferred GLOBAL PROPERTY _gpushim_targets SET)
  if(NOT is_deferred)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gpushim_set_launchers)
  endif()
  set_property(GLOBAL APPEND PROPERTY _gpushim_targets ${target})
  set_property(TARGET ${target} PROPERTY _gpushim_cc "${cc}")
endfunction()
